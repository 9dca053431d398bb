package main

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

const templateTags = "k8s.io/cluster-autoscaler/node-template/"

// group is an entry of `aws autoscaling describe-auto-scaling-groups`.
type group struct {
	AutoScalingGroupName              string
	MinSize, MaxSize, DesiredCapacity int
	AvailabilityZones                 []string
	MixedInstancesPolicy              struct {
		LaunchTemplate struct {
			Overrides []struct{ InstanceType string }
		}
		InstancesDistribution struct{ OnDemandPercentageAboveBaseCapacity *int }
	}
	Instances []*member
	Tags      []struct{ Key, Value string }
}

// member is an instance of a group. Until it is launched it is a placeholder, as in Cluster Autoscaler's AWS provider.
type member struct {
	InstanceId, AvailabilityZone string
	Failed                       bool
	launched                     bool
}

// autoScaling is EC2 Auto Scaling, which Cluster Autoscaler reaches through a Unix socket.
type autoScaling struct {
	cloud    *cloud
	describe func(instanceType string) *cloudprovider.InstanceType

	lock   sync.Mutex
	groups []*group
}

func (a *autoScaling) serve(socket string) {
	routes := http.NewServeMux()
	handle := func(pattern string, act func(*http.Request)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.lock.Lock()
			defer a.lock.Unlock()
			act(r)
			lo.Must0(json.NewEncoder(w).Encode(map[string]any{"AutoScalingGroups": a.groups}))
		})
	}
	handle("/describe", func(*http.Request) {})
	handle("/grow/{group}/{by}", func(r *http.Request) {
		g, _ := lo.Find(a.groups, func(g *group) bool { return g.AutoScalingGroupName == r.PathValue("group") })
		for range lo.Must(strconv.Atoi(r.PathValue("by"))) {
			a.request(g)
		}
	})
	handle("/terminate/{instance}", func(r *http.Request) { a.terminate(r.PathValue("instance")) })
	listener := lo.Must(net.Listen("unix", socket))
	go func() { lo.Must0(http.Serve(listener, routes)) }()
}

func (a *autoScaling) request(g *group) {
	m := &member{InstanceId: "i-placeholder-" + rand.String(8), AvailabilityZone: g.AvailabilityZones[0]}
	g.DesiredCapacity++
	g.Instances = append(g.Instances, m)
	a.cloud.log.note(entry{Event: "NodeRequested", Detail: g.AutoScalingGroupName})
	time.AfterFunc(a.cloud.delays.GroupLaunch, func() { a.launch(g, m) })
}

// launch takes the zone with the fewest instances, and there the first type that is not out.
func (a *autoScaling) launch(g *group, m *member) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if !slices.Contains(g.Instances, m) {
		return
	}
	inZone := func(zone string) int {
		return lo.CountBy(g.Instances, func(other *member) bool { return other.launched && other.AvailabilityZone == zone })
	}
	zones := slices.SortedStableFunc(slices.Values(g.AvailabilityZones), func(x, y string) int { return cmp.Compare(inZone(x), inZone(y)) })
	isSpot := lo.FromPtrOr(g.MixedInstancesPolicy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity, 100) == 0
	a.cloud.lock.Lock()
	defer a.cloud.lock.Unlock()
	for _, zone := range zones {
		for _, each := range g.MixedInstancesPolicy.LaunchTemplate.Overrides {
			name := ec2types.InstanceType(each.InstanceType)
			offering := path.Join(lo.Ternary(isSpot, "spot", "on-demand"), zone, each.InstanceType)
			if a.cloud.isOut(offering) {
				continue
			}
			price := lo.Ternary(isSpot, a.cloud.spot[[2]string{each.InstanceType, zone}], a.cloud.onDemand[name])
			choice := override{InstanceType: name, AvailabilityZone: &zone, Priority: &price}
			id := a.cloud.launch(offering, choice, nil, g.AutoScalingGroupName)
			a.cloud.machines[id].node = g.newNode(id, zone, a.describe(each.InstanceType))
			m.InstanceId, m.AvailabilityZone, m.launched = id, zone, true
			return
		}
	}
	m.Failed = true
	a.cloud.log.note(entry{Event: "LaunchFailed", Detail: g.AutoScalingGroupName})
}

// terminate makes the instance's group one smaller.
func (a *autoScaling) terminate(id string) {
	for _, g := range a.groups {
		g.Instances = slices.DeleteFunc(g.Instances, func(m *member) bool { return m.InstanceId == id })
		g.DesiredCapacity = len(g.Instances)
	}
	time.AfterFunc(a.cloud.delays.Termination, func() { a.cloud.end(id) })
}

// newNode has the labels and taints that the group's tags declare, and the room that Karpenter would expect of its type.
func (g *group) newNode(id, zone string, machine *cloudprovider.InstanceType) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{
			corev1.LabelOSStable: "linux", corev1.LabelArchStable: machine.Requirements.Get(corev1.LabelArchStable).Any(),
			corev1.LabelInstanceTypeStable: machine.Name, corev1.LabelTopologyZone: zone, corev1.LabelTopologyRegion: zone[:len(zone)-1]}},
		Spec:   corev1.NodeSpec{ProviderID: "aws:///" + zone + "/" + id},
		Status: corev1.NodeStatus{Capacity: machine.Capacity, Allocatable: machine.Allocatable()},
	}
	for _, tag := range g.Tags {
		if key, is := strings.CutPrefix(tag.Key, templateTags+"label/"); is {
			node.Labels[key] = tag.Value
		}
		if key, is := strings.CutPrefix(tag.Key, templateTags+"taint/"); is {
			value, effect, _ := strings.Cut(tag.Value, ":")
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
	}
	return node
}
