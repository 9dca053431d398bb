"""Random scheduling rules for pods, shared by the cluster generators."""

import random
from dataclasses import dataclass

from objects import HOST, Object, container, term

TAINTS = [
    {"key": "dedicated", "value": "batch", "effect": "NoSchedule"},
    {"key": "dedicated", "value": "data", "effect": "NoExecute"},
    {"key": "spare", "effect": "PreferNoSchedule"},
]


@dataclass
class Vocabulary:
    """What the rules of one cluster may talk about."""

    labels: dict[str, list[str]]
    topology_keys: list[str]
    apps: list[str]
    density: float  # scales the chance of every rule


class Rules:
    def __init__(self, r: random.Random, words: Vocabulary) -> None:
        self.r = r
        self.words = words

    def chance(self, share: float) -> bool:
        return self.r.random() < share * self.words.density

    def some(self, values: list[str]) -> list[str]:
        return self.r.sample(values, self.r.randint(1, max(1, len(values) - 1)))

    def expression(self) -> Object:
        key, values = self.r.choice(list(self.words.labels.items()))
        operator = self.r.choices(["In", "NotIn", "Exists", "DoesNotExist", "Compare"], [10, 5, 2, 1, 3])[0]
        if operator == "Compare" and values[0].isdigit():
            return term(key, self.r.choice(["Gt", "Lt"]), self.r.choice(values))
        if operator in ("Exists", "DoesNotExist"):
            return term(key, operator)
        return term(key, "NotIn" if operator == "NotIn" else "In", *self.some(values))

    def node_term(self) -> Object:
        return {"matchExpressions": [self.expression() for _ in range(self.r.choice([1, 1, 2]))]}

    def selector(self, app: str, own_share: float) -> Object:
        if self.chance(0.03):
            return self.r.choice([{}, {"labelSelector": {}}])
        if self.r.random() < 0.15:
            return {"labelSelector": {"matchExpressions": [term("app", "In", app, self.r.choice(self.words.apps))]}}
        chosen = app if self.r.random() < own_share else self.r.choice(self.words.apps)
        by_revision = {"matchLabelKeys": ["revision"]} if self.chance(0.1) else {}
        return {"labelSelector": {"matchLabels": {"app": chosen}}, **by_revision}

    def pod_term(self, app: str) -> Object:
        rule = {**self.selector(app, 0.5), "topologyKey": self.r.choice([HOST, *self.words.topology_keys])}
        rule.pop("matchLabelKeys", None)  # the API server would have merged them into the selector
        return rule | (
            self.r.choice([{"namespaces": ["other"]}, {"namespaceSelector": {}}]) if self.chance(0.15) else {}
        )

    def spread(self, app: str, key: str) -> Object:
        when = self.r.choice(["DoNotSchedule", "DoNotSchedule", "ScheduleAnyway"])
        rule = {"maxSkew": self.r.choice([1, 1, 2, 3]), "topologyKey": key, "whenUnsatisfiable": when}
        if when == "DoNotSchedule" and self.chance(0.15):
            rule["minDomains"] = self.r.randint(2, 4)
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            if self.chance(0.2):
                rule[policy] = self.r.choice(["Honor", "Ignore"])
        return rule | self.selector(app, 0.9)

    def affinity(self, app: str) -> Object:
        required, preferred = (f"{kind}DuringSchedulingIgnoredDuringExecution" for kind in ("required", "preferred"))
        affinity: Object = {}
        if self.chance(0.25):
            terms = [self.node_term() for _ in range(self.r.choice([1, 1, 2, 3]))]
            affinity.setdefault("nodeAffinity", {})[required] = {"nodeSelectorTerms": terms}
        if self.chance(0.2):
            wishes = [{"weight": self.r.randint(1, 100), "preference": self.node_term()} for _ in range(2)]
            affinity.setdefault("nodeAffinity", {})[preferred] = wishes[: self.r.randint(1, 2)]
        for kind in ("podAffinity", "podAntiAffinity"):
            if self.chance(0.12):
                affinity.setdefault(kind, {})[required] = [self.pod_term(app) for _ in range(self.r.choice([1, 1, 2]))]
            if self.chance(0.12):
                wishes = [{"weight": self.r.randint(1, 100), "podAffinityTerm": self.pod_term(app)} for _ in range(2)]
                affinity.setdefault(kind, {})[preferred] = wishes[: self.r.randint(1, 2)]
        return affinity

    def container(self, name: str) -> Object:
        cpu = self.r.choice(["", "50m", "100m", "250m", "500m", "1", "1500m", "2"])
        made = container(cpu, self.r.choice(["", "64Mi", "256Mi", "500M", "1Gi", "2Gi", "3.5Gi"]), name=name)
        made["image"] = self.r.choice(["example/app:1", "example/big", "example/db:2"])
        if self.chance(0.05):
            made["resources"]["requests"]["ephemeral-storage"] = self.r.choice(["2Gi", "9Gi", "30Gi"])
        if self.chance(0.06):
            port = {
                "containerPort": 80,
                "hostPort": self.r.choice([80, 9100]),
                "protocol": self.r.choice(["TCP", "UDP"]),
            }
            made["ports"] = [port | ({"hostIP": self.r.choice(["10.0.0.1", "0.0.0.0"])} if self.chance(0.3) else {})]
        return made

    def pod_spec(self, app: str) -> Object:
        spec: Object = {"containers": [self.container("main")]}
        if self.chance(0.15):
            spec["initContainers"] = [self.container(f"init-{i}") for i in range(self.r.randint(1, 2))]
            for each in spec["initContainers"]:
                each |= {"restartPolicy": "Always"} if self.r.random() < 0.5 else {}
        elif self.chance(0.05):
            spec["resources"] = {"requests": self.r.choice([{"cpu": "2"}, {"cpu": "3", "memory": "4Gi"}])}
        if self.chance(0.05):
            spec["overhead"] = {"cpu": "120m", "memory": "100Mi"}
        if self.chance(0.2):
            key, values = self.r.choice(list(self.words.labels.items()))
            spec["nodeSelector"] = {key: self.r.choice(values)}
        if self.chance(0.4):
            spec["tolerations"] = self.r.choice([[{"operator": "Exists"}], self.r.sample(TAINTS, 2), TAINTS[:1]])
        if self.chance(0.35):
            keys = self.r.sample([HOST, *self.words.topology_keys], self.r.choice([1, 1, 2]))
            spec["topologySpreadConstraints"] = [self.spread(app, key) for key in keys]
        return spec | {"affinity": self.affinity(app)}
