package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	nodeutils "sigs.k8s.io/karpenter/pkg/utils/node"
	podutils "sigs.k8s.io/karpenter/pkg/utils/pod"
)

// entry is like an event of a replay's timeline.
type entry struct {
	At          float64 `json:"at"`
	Event       string  `json:"event"`
	Node        string  `json:"node,omitempty"`
	Pod         string  `json:"pod,omitempty"`
	UID         string  `json:"uid,omitempty"`
	Detail      string  `json:"detail,omitempty"`
	Pool        string  `json:"pool,omitempty"`
	HourlyPrice float64 `json:"hourlyPrice,omitempty"`
}

type journal struct {
	lock  sync.Mutex
	out   *json.Encoder
	start time.Time
	seen  map[[2]string]bool
}

func newJournal(out io.Writer) *journal {
	return &journal{out: json.NewEncoder(out), seen: map[[2]string]bool{}}
}

func (j *journal) begin() time.Time {
	start := time.Now()
	j.lock.Lock()
	j.start = start
	j.lock.Unlock()
	j.note(entry{Event: "Began", Detail: start.UTC().Format(time.RFC3339Nano)})
	return start
}

// elapsed is zero until the clock starts.
func (j *journal) elapsed() time.Duration {
	j.lock.Lock()
	defer j.lock.Unlock()
	return lo.Ternary(j.start.IsZero(), 0, time.Since(j.start))
}

// note writes an entry, unless its object has had that event before.
func (j *journal) note(e entry) {
	j.lock.Lock()
	defer j.lock.Unlock()
	if key := [2]string{e.UID, e.Event}; e.UID == "" || !j.seen[key] {
		j.seen[key] = true
		e.At = float64(time.Since(j.start).Milliseconds()) / 1000
		lo.Must0(j.out.Encode(e))
	}
}

func (j *journal) watch(ctx context.Context, m manager.Manager, c *cloud) {
	observe(ctx, m, &corev1.Pod{}, j.notePod)
	observe(ctx, m, &corev1.Node{}, func(node *corev1.Node, _ bool) {
		if _, runs := c.find(node.Name); runs && nodeutils.GetCondition(node, corev1.NodeReady).Status == corev1.ConditionUnknown {
			panic(node.Name + " has missed its heartbeats, so the machine is too busy for this run to count")
		}
		if lo.ContainsBy(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "ToBeDeletedByClusterAutoscaler" }) {
			j.note(entry{Event: "NodeDraining", Node: node.Name, UID: string(node.UID), Detail: "Unneeded"})
		}
	})
	observe(ctx, m, &appsv1.Deployment{}, func(deployment *appsv1.Deployment, _ bool) {
		j.note(entry{Event: "Scaled", UID: fmt.Sprint(deployment.UID, deployment.Generation), Detail: fmt.Sprint(deployment.Name, " ", *deployment.Spec.Replicas)})
	})
	observe(ctx, m, &karpv1.NodeClaim{}, func(claim *karpv1.NodeClaim, _ bool) { j.noteClaim(claim, c) })
}

func observe[T client.Object](ctx context.Context, m manager.Manager, kind T, see func(object T, gone bool)) {
	lo.Must(lo.Must(m.GetCache().GetInformer(ctx, kind)).AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { see(object.(T), false) },
		UpdateFunc: func(_, object any) { see(object.(T), false) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			see(object.(T), true)
		},
	}))
}

func (j *journal) notePod(pod *corev1.Pod, gone bool) {
	if podutils.IsOwnedByDaemonSet(pod) {
		return
	}
	noteIf := func(happened bool, event, detail string) {
		if happened {
			j.note(entry{Event: event, Node: pod.Spec.NodeName, Pod: pod.Namespace + "/" + pod.Name, UID: string(pod.UID), Detail: detail})
		}
	}
	target, evicted := lo.Find(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
	noteIf(true, "PodCreated", "")
	noteIf(podutils.FailedToSchedule(pod), "PodRefused", "")
	noteIf(pod.Spec.NodeName != "", "PodScheduled", "")
	noteIf(pod.Status.Phase == corev1.PodRunning, "PodRunning", "")
	noteIf(gone || pod.DeletionTimestamp != nil, lo.Ternary(evicted, "PodEvicted", "PodRemoved"), target.Reason)
	noteIf(gone, "PodGone", "")
}

func (j *journal) noteClaim(claim *karpv1.NodeClaim, c *cloud) {
	id, conditions := instanceOf(claim), claim.DeepCopy().StatusConditions()
	noteIf := func(happened bool, event, detail string) {
		if happened {
			j.note(entry{Event: event, Node: lo.Ternary(claim.Status.ProviderID == "", "", id), UID: string(claim.UID), Detail: detail})
		}
	}
	reason := "Deleted"
	if lifetime := claim.Spec.ExpireAfter.Duration; lifetime != nil && time.Since(claim.CreationTimestamp.Time) >= *lifetime {
		reason = "Expired"
	}
	if host, _ := c.find(id); host.interrupted {
		reason = "Interrupted"
	}
	chosen := conditions.Get(karpv1.ConditionTypeDisruptionReason)
	if chosen.IsTrue() {
		reason = chosen.Reason
	}
	noteIf(true, "NodeRequested", claim.Name+" for "+claim.Spec.Resources.Requests.Cpu().String()+" cpu and "+claim.Spec.Resources.Requests.Pods().String()+" pods")
	noteIf(conditions.IsTrue(karpv1.ConditionTypeInitialized), "NodeInitialized", claim.Name)
	noteIf(chosen.IsTrue(), "NodeCordoned", reason)
	noteIf(claim.DeletionTimestamp != nil && claim.Status.ProviderID != "", "NodeDraining", reason)
}
