package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

type override = ec2types.FleetLaunchTemplateOverridesRequest

// machine is an instance that is being paid for.
type machine struct {
	ec2types.Instance
	offering    string // CAPACITY/ZONE/TYPE
	launchedAt  time.Time
	interrupted bool
	node        *corev1.Node // what a group's instance registers as
}

// cloud is EC2: a catalog, the instances that run, and the offerings that are out.
type cloud struct {
	*catalog
	delays  delays
	log     *journal
	notices noticeQueue
	boot    func(id string)
	forget  func(*corev1.Node)

	lock      sync.Mutex
	machines  map[string]*machine
	shortages map[string]int // how many faults name each glob of offerings
}

func newCloud(c *catalog, delays delays, log *journal) *cloud {
	return &cloud{catalog: c, delays: delays, log: log, notices: noticeQueue{bodies: make(chan string, 1000)},
		machines: map[string]*machine{}, shortages: map[string]int{}}
}

// CreateFleet takes the lowest price, then the first type and zone by name. It reports what it tried in vain.
func (c *cloud) CreateFleet(_ context.Context, in *ec2.CreateFleetInput, _ ...func(*ec2.Options)) (*ec2.CreateFleetOutput, error) {
	time.Sleep(c.delays.Launch)
	c.lock.Lock()
	defer c.lock.Unlock()
	choices := lo.FlatMap(in.LaunchTemplateConfigs, func(t ec2types.FleetLaunchTemplateConfigRequest, _ int) []override { return t.Overrides })
	slices.SortFunc(choices, func(a, b override) int { // the provider sends the price as the priority
		return cmp.Or(cmp.Compare(*a.Priority, *b.Priority), cmp.Compare(a.InstanceType, b.InstanceType), cmp.Compare(*a.AvailabilityZone, *b.AvailabilityZone))
	})
	out, wanted := &ec2.CreateFleetOutput{}, in.TargetCapacitySpecification
	for _, choice := range choices {
		offering := path.Join(string(wanted.DefaultTargetCapacityType), *choice.AvailabilityZone, string(choice.InstanceType))
		echo := &ec2types.LaunchTemplateAndOverridesResponse{Overrides: &ec2types.FleetLaunchTemplateOverrides{
			InstanceType: choice.InstanceType, AvailabilityZone: choice.AvailabilityZone, SubnetId: choice.SubnetId, ImageId: choice.ImageId}}
		if c.isOut(offering) {
			out.Errors = append(out.Errors, ec2types.CreateFleetError{ErrorCode: lo.ToPtr("InsufficientInstanceCapacity"), LaunchTemplateAndOverrides: echo})
			continue
		}
		tags := in.TagSpecifications[0].Tags
		pool, _ := lo.Find(tags, func(tag ec2types.Tag) bool { return *tag.Key == karpv1.NodePoolLabelKey })
		ids := lo.Times(int(*wanted.TotalTargetCapacity), func(int) string { return c.launch(offering, choice, tags, lo.FromPtr(pool.Value)) })
		out.Instances = []ec2types.CreateFleetInstance{{InstanceIds: ids, InstanceType: choice.InstanceType, LaunchTemplateAndOverrides: echo}}
		return out, nil
	}
	for range *wanted.TotalTargetCapacity {
		c.log.note(entry{Event: "LaunchFailed", Detail: fmt.Sprintf("all %d offerings are out", len(choices))})
	}
	return out, nil
}

func (c *cloud) launch(offering string, choice override, tags []ec2types.Tag, pool string) string {
	id := fmt.Sprintf("i-%08x", rand.Uint32())
	m := &machine{offering: offering, launchedAt: time.Now(), Instance: ec2types.Instance{
		InstanceId: &id, InstanceType: choice.InstanceType, ImageId: choice.ImageId, SubnetId: choice.SubnetId, Tags: tags,
		LaunchTime:     lo.ToPtr(time.Now()),
		State:          &ec2types.InstanceState{Name: ec2types.InstanceStateNameRunning},
		Placement:      &ec2types.Placement{AvailabilityZone: choice.AvailabilityZone},
		SecurityGroups: []ec2types.GroupIdentifier{{GroupId: lo.ToPtr(securityGroupID)}},
	}}
	if matches("spot/*/*", offering) {
		m.SpotInstanceRequestId = &id
	}
	c.machines[id] = m
	c.log.note(entry{Event: "NodeLaunched", Node: id, Detail: offering, Pool: pool, HourlyPrice: *choice.Priority})
	go c.boot(id)
	return id
}

func (c *cloud) DescribeInstances(_ context.Context, in *ec2.DescribeInstancesInput, _ ...func(*ec2.Options)) (*ec2.DescribeInstancesOutput, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	out := &ec2.DescribeInstancesOutput{}
	for id, m := range c.machines {
		if len(in.InstanceIds) == 0 || slices.Contains(in.InstanceIds, id) {
			out.Reservations = append(out.Reservations, ec2types.Reservation{Instances: []ec2types.Instance{m.Instance}})
		}
	}
	return out, nil
}

func (c *cloud) TerminateInstances(_ context.Context, in *ec2.TerminateInstancesInput, _ ...func(*ec2.Options)) (*ec2.TerminateInstancesOutput, error) {
	out := &ec2.TerminateInstancesOutput{}
	for _, id := range in.InstanceIds {
		time.AfterFunc(c.delays.Termination, func() { c.end(id) })
		out.TerminatingInstances = append(out.TerminatingInstances, ec2types.InstanceStateChange{
			InstanceId: &id, CurrentState: &ec2types.InstanceState{Name: ec2types.InstanceStateNameShuttingDown}})
	}
	return out, nil
}

func (c *cloud) end(id string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if m := c.machines[id]; m != nil {
		if m.node != nil {
			go c.forget(m.node)
		}
		delete(c.machines, id)
		c.log.note(entry{Event: "NodeRemoved", Node: id})
	}
}

// find returns a copy of an instance, if it still runs.
func (c *cloud) find(id string) (machine, bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	return lo.FromPtr(c.machines[id]), c.machines[id] != nil
}

// interrupt gives notice to spot instances among the offerings: to so many at random, or to all.
func (c *cloud) interrupt(offerings string, count *int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	ids := lo.Keys(lo.PickBy(c.machines, func(_ string, m *machine) bool {
		return m.SpotInstanceRequestId != nil && !m.interrupted && matches(offerings, m.offering)
	}))
	for _, id := range lo.Samples(ids, lo.FromPtrOr(count, len(ids))) {
		c.machines[id].interrupted = true
		c.log.note(entry{Event: "NodeInterrupted", Node: id})
		c.notices.warn(id)
		time.AfterFunc(c.delays.InterruptionNotice, func() { c.end(id) })
	}
}

func (c *cloud) changeShortage(offerings string, by int) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.shortages[offerings] += by
}

func (c *cloud) isOut(offering string) bool {
	return lo.SomeBy(lo.Keys(c.shortages), func(glob string) bool { return c.shortages[glob] > 0 && matches(glob, offering) })
}

func matches(glob, name string) bool { return lo.Must(path.Match(glob, name)) }
