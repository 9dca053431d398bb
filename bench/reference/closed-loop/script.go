package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// script is a Scenario with its files read and its globs resolved. Times are in nanoseconds.
type script struct {
	Duration time.Duration
	Delays   delays
	Setup    []*unstructured.Unstructured // what exists before the clock starts
	Steps    []step                       // in order of time
	Groups   []*group
	Metrics  []series
}

type delays struct {
	BatchIdle, BatchMax, Launch, Registration, Ready, PodStart  time.Duration
	VolumeAttach, VolumeDetach, Termination, InterruptionNotice time.Duration
	GroupLaunch                                                 time.Duration
	PodStop                                                     *time.Duration
}

type step struct {
	At        time.Duration
	Action    string
	Object    *unstructured.Unstructured
	Patch     json.RawMessage
	Offerings string
	Count     *int
}

type player struct {
	api   client.Client
	cloud *cloud
	log   *journal
}

func (p *player) play(ctx context.Context, s script) {
	for _, object := range s.Setup {
		lo.Must0(p.apply(ctx, object))
	}
	lo.Must0(wait.PollUntilContextTimeout(ctx, time.Second, 2*time.Minute, true, p.poolsAreReady), "waiting for the NodePools")
	// The controllers finish starting, and their loops reach some phase of their periods, as in a cluster that has run for a while.
	time.Sleep(5*time.Second + rand.N(10*time.Second))
	start := p.log.begin()
	for _, each := range s.Steps {
		time.Sleep(time.Until(start.Add(each.At)))
		lo.Must0(p.take(ctx, each))
	}
	time.Sleep(time.Until(start.Add(s.Duration)))
}

func (p *player) poolsAreReady(ctx context.Context) (bool, error) {
	var pools karpv1.NodePoolList
	err := p.api.List(ctx, &pools)
	return lo.EveryBy(pools.Items, func(pool karpv1.NodePool) bool { return pool.StatusConditions().IsTrue(status.ConditionReady) }), err
}

func (p *player) take(ctx context.Context, s step) error {
	subject := s.Offerings
	if s.Object != nil {
		subject = s.Object.GetKind() + " " + s.Object.GetName()
	}
	p.log.note(entry{Event: "Step", Detail: strings.TrimSpace(fmt.Sprintf("%s %s %s", s.Action, subject, s.Patch))})
	switch s.Action {
	case "apply":
		return p.apply(ctx, s.Object)
	case "patch":
		return p.api.Patch(ctx, s.Object, client.RawPatch(types.MergePatchType, s.Patch))
	case "delete":
		return p.api.Delete(ctx, s.Object, client.PropagationPolicy("Background"))
	case "interrupt":
		p.cloud.interrupt(s.Offerings, s.Count)
	case "unavailable":
		p.cloud.changeShortage(s.Offerings, 1)
	case "available":
		p.cloud.changeShortage(s.Offerings, -1)
	default:
		return fmt.Errorf("unknown action %q", s.Action)
	}
	return nil
}

// apply creates an object, or replaces the spec of its namesake. That keeps its replicas if the manifest has none.
func (p *player) apply(ctx context.Context, manifest *unstructured.Unstructured) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object := manifest.DeepCopy()
		err := p.api.Get(ctx, client.ObjectKeyFromObject(manifest), object)
		if spec, has := manifest.Object["spec"].(map[string]any); err == nil && has {
			object.Object["spec"] = lo.Assign(lo.PickByKeys(object.Object["spec"].(map[string]any), []string{"replicas"}), spec)
			err = p.api.Update(ctx, object)
		} else if err != nil && client.IgnoreNotFound(err) == nil {
			err = p.api.Create(ctx, object, client.FieldValidation("Strict"))
		}
		if err != nil || manifest.GetKind() != "EC2NodeClass" {
			return err
		}
		var written, class awsv1.EC2NodeClass
		lo.Must0(runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &written))
		lo.Must0(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &class))
		resolveClass(&class, lo.CoalesceSliceOrEmpty(written.Status.Subnets, class.Status.Subnets), p.cloud.catalog)
		return p.api.Status().Update(ctx, &class)
	})
}
