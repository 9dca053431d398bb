package main

import (
	"context"
	"path"
	"sync"
	"time"

	"github.com/samber/lo"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const leasePeriod, pollPeriod = 20 * time.Second, 250 * time.Millisecond

// timers remember when each wait began.
type timers struct{ began sync.Map }

// left starts the wait for a step of an object, if it is new, and says how much of it remains.
func (t *timers) left(object client.Object, step string, length time.Duration) time.Duration {
	began, _ := t.began.LoadOrStore(string(object.GetUID())+step, time.Now())
	return length - time.Since(began.(time.Time))
}

// follow calls a function for each change of an object of one kind.
func follow[T client.Object](m manager.Manager, name string, kind T, step func(context.Context, T) (time.Duration, error)) {
	lo.Must0(builder.ControllerManagedBy(m).Named(name).For(kind).WithOptions(controller.Options{MaxConcurrentReconciles: 32}).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			object := kind.DeepCopyObject().(T)
			if err := m.GetClient().Get(ctx, request.NamespacedName, object); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			again, err := step(ctx, object)
			return reconcile.Result{RequeueAfter: again}, client.IgnoreNotFound(err)
		})))
}

// kubelet acts for every instance, until that ends. A node has the name of its instance.
type kubelet struct {
	timers
	ctx    context.Context
	api    client.Client
	cache  client.Reader
	cloud  *cloud
	delays delays
	log    *journal
}

func (k *kubelet) register(m manager.Manager) { follow(m, "kubelet", &corev1.Pod{}, k.syncPod) }

// sleep says whether the instance still runs afterwards.
func (k *kubelet) sleep(id string, length time.Duration) bool {
	time.Sleep(length)
	_, runs := k.cloud.find(id)
	return runs
}

// identity is the node that an instance registers as. It is nil while Karpenter's cache lacks the instance's NodeClaim.
func (k *kubelet) identity(id string) *corev1.Node {
	if host, _ := k.cloud.find(id); host.node != nil {
		return host.node.DeepCopy()
	}
	var claims karpv1.NodeClaimList
	lo.Must0(k.cache.List(k.ctx, &claims, client.MatchingFields{"status.instanceID": id}))
	if len(claims.Items) == 0 {
		return nil
	}
	return nodeOf(&claims.Items[0])
}

// forget deletes the node of a group's instance that has ended, as the cloud controller manager does.
func (k *kubelet) forget(node *corev1.Node) {
	lo.Must0(client.IgnoreNotFound(k.api.Delete(k.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: path.Base(node.Spec.ProviderID)}})))
}

func (k *kubelet) boot(id string) {
	var node *corev1.Node
	for wait := k.delays.Registration; node == nil; wait = pollPeriod {
		if !k.sleep(id, wait) {
			return
		}
		node = k.identity(id)
	}
	node.Name = id
	node.Labels = lo.Assign(node.Labels, map[string]string{corev1.LabelHostname: id, diskZoneLabel: node.Labels[corev1.LabelTopologyZone]})
	node.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	node.Status.Conditions = readiness(corev1.ConditionFalse)
	readyAt := time.Now().Add(k.delays.Ready)
	lo.Must0(k.api.Create(k.ctx, node))
	k.log.note(entry{Event: "NodeRegistered", Node: id})
	if !k.sleep(id, time.Until(readyAt)) {
		return
	}
	before := node.DeepCopy()
	node.Status.Conditions = readiness(corev1.ConditionTrue)
	lo.Must0(client.IgnoreNotFound(k.api.Status().Patch(k.ctx, node, client.MergeFrom(before))))
	k.log.note(entry{Event: "NodeReady", Node: id})

	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: id}}
	lease.Spec.RenewTime = lo.ToPtr(metav1.NowMicro())
	lo.Must0(k.api.Create(k.ctx, lease))
	for k.sleep(id, leasePeriod) {
		lease.Spec.RenewTime = lo.ToPtr(metav1.NowMicro())
		lo.Must0(k.api.Update(k.ctx, lease))
	}
}

// nodeOf has just the room that Karpenter expects of it.
func nodeOf(claim *karpv1.NodeClaim) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: claim.Labels},
		Spec:       corev1.NodeSpec{ProviderID: claim.Status.ProviderID, Taints: append(claim.Spec.Taints, karpv1.UnregisteredNoExecuteTaint)},
		Status:     corev1.NodeStatus{Capacity: claim.Status.Capacity, Allocatable: claim.Status.Allocatable},
	}
}

func readiness(status corev1.ConditionStatus) []corev1.NodeCondition {
	return []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()}}
}

func (k *kubelet) syncPod(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	host, runs := k.cloud.find(pod.Spec.NodeName)
	switch {
	case !runs:
		return 0, nil
	case pod.DeletionTimestamp != nil:
		return k.stop(ctx, pod)
	case pod.Status.Phase != corev1.PodPending:
		return 0, nil
	}
	if left := k.delays.Registration + k.delays.Ready - time.Since(host.launchedAt); left > 0 {
		return left, nil
	}
	if !hasItsDisks(ctx, k.cache, pod) {
		return pollPeriod, nil
	}
	if left := k.left(pod, "start", k.delays.PodStart); left > 0 {
		return left, nil
	}
	return 0, k.setPhase(ctx, pod, corev1.PodRunning, corev1.ConditionTrue)
}

// stop reports the end of the containers before it deletes the pod, as a kubelet does.
func (k *kubelet) stop(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	if pod.Status.Phase == corev1.PodRunning {
		grace := time.Duration(lo.FromPtr(pod.DeletionGracePeriodSeconds)) * time.Second
		if left := k.left(pod, "stop", min(grace, lo.FromPtrOr(k.delays.PodStop, grace))); left > 0 {
			return left, nil
		}
		if err := k.setPhase(ctx, pod, corev1.PodSucceeded, corev1.ConditionFalse); err != nil {
			return 0, err
		}
	}
	return 0, k.api.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
}

func (k *kubelet) setPhase(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready corev1.ConditionStatus) error {
	pod.Status.Phase = phase
	// A kubelet sets the start time when it first sees the pod, which is as soon as the pod is bound.
	bound, _ := lo.Find(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	pod.Status.StartTime = lo.CoalesceOrEmpty(pod.Status.StartTime, &bound.LastTransitionTime)
	// The attach-detach controller takes a deleted pod's disks away as soon as none of its containers runs.
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	if phase != corev1.PodRunning {
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
	}
	pod.Status.ContainerStatuses = lo.Map(pod.Spec.Containers, func(c corev1.Container, _ int) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: c.Name, State: state, Ready: ready == corev1.ConditionTrue}
	})
	pod.Status.Conditions = append(lo.Reject(pod.Status.Conditions, func(c corev1.PodCondition, _ int) bool { return c.Type == corev1.PodReady }),
		corev1.PodCondition{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()})
	return k.api.Status().Update(ctx, pod)
}
