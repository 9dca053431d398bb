# The parts of `make fidelity`, which runs this file from the project's root. docs/fidelity.md describes them.

PROVSIM ?= build/provsim
PYTHON ?= python3
WORK ?= build/fidelity
KUBE_BIN ?= $(WORK)/kube/bin

# How many random clusters, and how often a controller that breaks ties at random is asked about each cluster or case.
KARPENTER_COUNT ?= 200
LARGE_COUNT ?= 20
CONSOLIDATION_COUNT ?= 100
PACKER_COUNT ?= 100
AUTOSCALER_COUNT ?= 100
SCHEDULER_COUNT ?= 100
PROFILE_COUNT ?= 200
FIRST_SEED ?= 0
KARPENTER_RUNS ?= 6
AUTOSCALER_RUNS ?= 60

HERE := bench/fidelity
RUN := $(PYTHON) -B $(HERE)
KARPENTER := $(WORK)/karpenter-reference
AUTOSCALER := $(WORK)/cluster-autoscaler-reference
SCHEDULER := "$(PYTHON) -B bench/reference/kube-scheduler/schedule.py --bin $(KUBE_BIN)"
CATALOGS := $(WORK)/catalogs/us-east-1/zones.json $(WORK)/catalogs/ap-northeast-2/zones.json
CASES = --catalogs $(WORK)/catalogs --work $(WORK)/$@
ONE_REGION = --catalog $(WORK)/catalogs/us-east-1 --work $(WORK)/$@ --first $(FIRST_SEED)

WITH_KARPENTER := karpenter-cases consolidation-cases types karpenter large consolidation packer fixes scenarios
WITH_AUTOSCALER := autoscaler-cases autoscaler scenarios
WITH_SCHEDULER := scheduler-cases scheduler profiles scenarios validation
ALL := $(sort $(WITH_KARPENTER) $(WITH_AUTOSCALER) $(WITH_SCHEDULER) replay)

.PHONY: all builds reviews $(ALL)
all: $(ALL)
$(ALL) builds: $(CATALOGS)
$(WITH_KARPENTER): $(KARPENTER)
$(WITH_AUTOSCALER): $(AUTOSCALER)
$(WITH_SCHEDULER): $(KUBE_BIN)/kube-scheduler

# One case is known to differ, by the order of tied NodeClaims.
karpenter-cases:
	$(RUN)/compare_cases.py $(PROVSIM) $(KARPENTER) karpenter $(CASES) --runs $(KARPENTER_RUNS) --allow 1
consolidation-cases:
	$(RUN)/compare_cases.py $(PROVSIM) $(KARPENTER) karpenter-consolidation $(CASES) --runs $(KARPENTER_RUNS)
autoscaler-cases:
	$(RUN)/compare_cases.py $(PROVSIM) $(AUTOSCALER) cluster-autoscaler $(CASES) --runs $(AUTOSCALER_RUNS)
scheduler-cases:
	$(RUN)/compare_cases.py $(PROVSIM) $(SCHEDULER) kube-scheduler $(CASES)
types:
	$(RUN)/compare_types.py $(PROVSIM) $(KARPENTER) $(ONE_REGION)
karpenter:
	$(RUN)/compare_karpenter.py $(PROVSIM) $(KARPENTER) $(ONE_REGION) --count $(KARPENTER_COUNT) --runs $(KARPENTER_RUNS)
large:
	$(RUN)/compare_karpenter.py $(PROVSIM) $(KARPENTER) $(ONE_REGION) --count $(LARGE_COUNT) --runs 3 --large
consolidation:
	$(RUN)/compare_consolidation.py $(PROVSIM) $(KARPENTER) $(ONE_REGION) --count $(CONSOLIDATION_COUNT)
packer:
	$(RUN)/compare_packer.py $(PROVSIM) $(KARPENTER) $(ONE_REGION) --count $(PACKER_COUNT) --packer local-search
autoscaler:
	$(RUN)/compare_autoscaler.py $(PROVSIM) $(AUTOSCALER) $(ONE_REGION) --count $(AUTOSCALER_COUNT) --runs $(AUTOSCALER_RUNS)
scheduler:
	$(RUN)/compare_scheduler.py $(PROVSIM) $(SCHEDULER) --work $(WORK)/$@ --first $(FIRST_SEED) --count $(SCHEDULER_COUNT)
profiles:
	$(RUN)/compare_scheduler.py $(PROVSIM) $(SCHEDULER) --work $(WORK)/$@ --first $(FIRST_SEED) --count $(PROFILE_COUNT) --profiles
fixes:
	$(RUN)/confirm_fixes.py $(PROVSIM) $(KARPENTER) $(CASES)
scenarios:
	$(RUN)/confirm_scenarios.py $(PROVSIM) scenarios $(CASES) \
	  --karpenter $(KARPENTER) --cluster-autoscaler $(AUTOSCALER) --kube-scheduler $(SCHEDULER)
# In one case a PodDisruptionBudget holds a drain that `consolidate` takes to succeed.
replay:
	$(RUN)/compare_replay.py $(PROVSIM) $(CASES) --allow 1
# Three manifests that the API server takes are of no use, and are refused as new objects and as updates.
validation:
	$(RUN)/compare_validation.py $(PROVSIM) --bin $(KUBE_BIN) --allow 6
reviews: $(WORK)/closed-loop-reference $(KUBE_BIN)/kube-scheduler
	$(RUN)/confirm_reviews.py $(PROVSIM) $< --bin $(KUBE_BIN) --catalog tests/recorded/closed-loop/catalog --work $(WORK)/$@
builds:
	$(RUN)/compare_builds.py $(or $(BEFORE),$(error set BEFORE to the program to compare with)) $(PROVSIM) $(CASES)

$(WORK)/catalogs/%/zones.json: $(HERE)/make_catalog.py $(wildcard libsim/data/*)
	$(RUN)/make_catalog.py $* $(@D)

# The tag keeps the cloud providers' SDKs out of Cluster Autoscaler.
.SECONDEXPANSION:
$(WORK)/%-reference: $$(wildcard bench/reference/$$*/*.go bench/reference/$$*/go.*)
	@command -v go >/dev/null || { echo "$(@F) needs Go 1.26 or later, which is not in PATH: https://go.dev/dl" >&2; exit 1; }
	go build -C bench/reference/$* -tags externalgrpc -o $(abspath $@) .

$(WORK)/kube/bin/kube-scheduler:
	@command -v micromamba >/dev/null || { echo "The real kube-scheduler is installed by micromamba, which is not in PATH." \
	  "Install it, or set KUBE_BIN to a folder with etcd, kube-apiserver and kube-scheduler 1.34." >&2; exit 1; }
	micromamba create --yes --prefix $(abspath $(WORK)/kube) --override-channels --channel conda-forge kubernetes-server=1.34 etcd
