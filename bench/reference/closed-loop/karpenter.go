package main

import (
	"context"
	"flag"
	"path"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	awscache "github.com/aws/karpenter-provider-aws/pkg/cache"
	awscloud "github.com/aws/karpenter-provider-aws/pkg/cloudprovider"
	"github.com/aws/karpenter-provider-aws/pkg/controllers/interruption"
	classhash "github.com/aws/karpenter-provider-aws/pkg/controllers/nodeclass/hash"
	awsoptions "github.com/aws/karpenter-provider-aws/pkg/operator/options"
	"github.com/aws/karpenter-provider-aws/pkg/providers/arczonalshift"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instance"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instancetype"
	"github.com/go-logr/zapr"
	gocache "github.com/patrickmn/go-cache"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

// withSettings gives Karpenter its default settings, but for the batch window, the log and the metrics.
func withSettings(ctx context.Context, delays delays) context.Context {
	settings, flags := &options.Options{}, &options.FlagSet{FlagSet: flag.NewFlagSet("karpenter", flag.ExitOnError)}
	settings.AddFlags(flags)
	lo.Must0(settings.Parse(flags, "--log-level=debug", "--log-output-paths=stderr", "--disable-cluster-state-observability",
		"--batch-idle-duration="+delays.BatchIdle.String(), "--batch-max-duration="+delays.BatchMax.String()))
	ctx = awsoptions.ToContext(settings.ToContext(ctx), &awsoptions.Options{ClusterName: "reference", VMMemoryOverheadPercent: 0.075})
	log.SetLogger(zapr.NewLogger(logging.NewLogger(ctx, "controller")))
	// The AWS operator registers this alias when it starts.
	karpv1.NormalizedLabels[diskZoneLabel] = corev1.LabelTopologyZone
	return ctx
}

// newKarpenter wires the controllers to the model of EC2. Unlike Karpenter's own operator it listens on no port, and it
// makes no AWS client. It also returns a function that describes an instance type under the default settings of a class.
func newKarpenter(ctx context.Context, access *rest.Config, ec2 *cloud, runs bool) (manager.Manager, func(string) *cloudprovider.InstanceType) {
	config := rest.CopyConfig(access)
	config.QPS, config.Burst = float32(options.FromContext(ctx).KubeClientQPS), options.FromContext(ctx).KubeClientBurst
	m := lo.Must(manager.New(config, manager.Options{
		Metrics:     server.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return ctx },
	}))
	addIndexes(ctx, m)
	api, now := m.GetClient(), clock.RealClock{}
	recorder := events.NewRecorder(m.GetEventRecorderFor("karpenter"))

	newCache := func() *gocache.Cache {
		return gocache.New(awscache.InstanceTypesZonesAndOfferingsTTL, awscache.DefaultCleanupInterval)
	}
	unavailable, noShifts := awscache.NewUnavailableOfferings(), arczonalshift.NewNoopProvider()
	types := instancetype.NewDefaultProvider(newCache(), newCache(), newCache(), ec2, subnets{}, ec2, nil, noPlacementGroups{},
		unavailable, instancetype.NewDefaultResolver(ec2.region()), noShifts, api)
	lo.Must0(types.UpdateInstanceTypes(ctx))
	lo.Must0(types.UpdateInstanceTypeOfferings(ctx))
	plain := &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMISelectorTerms: []awsv1.AMISelectorTerm{{Alias: "al2023@latest"}}}}
	resolveClass(plain, nil, ec2.catalog)
	describe := func(name string) *cloudprovider.InstanceType {
		return lo.Must(types.Get(ctx, plain, ec2types.InstanceType(name)))
	}
	if !runs {
		return m, describe
	}
	instances := instance.NewDefaultProvider(ctx, ec2.region(), recorder, ec2, unavailable, subnets{}, launchTemplates{}, nil,
		noPlacementGroups{}, noShifts, gocache.New(gocache.NoExpiration, 0))
	overlays := nodeoverlay.NewInstanceTypeStore()
	provider := awscloud.New(types, instances, recorder, api, nil, nil, nil, noPlacementGroups{}, overlays, nil)

	all := controllers.NewControllers(ctx, m, now, api, recorder, provider, provider, state.NewCluster(now, api, provider), overlays)
	all = append(all, classhash.NewController(api, nil),
		interruption.NewController(api, now, provider, recorder, ec2.notices, nil, unavailable, nil))
	for _, each := range all {
		lo.Must0(each.Register(ctx, m))
	}
	return m, describe
}

// addIndexes adds the fields by which the controllers look objects up.
func addIndexes(ctx context.Context, m manager.Manager) {
	index(ctx, m, "spec.nodeName", func(p *corev1.Pod) string { return p.Spec.NodeName })
	index(ctx, m, "spec.nodeName", func(a *storagev1.VolumeAttachment) string { return a.Spec.NodeName })
	index(ctx, m, "spec.providerID", func(n *corev1.Node) string { return n.Spec.ProviderID })
	index(ctx, m, "spec.instanceID", func(n *corev1.Node) string { return path.Base(n.Spec.ProviderID) })
	index(ctx, m, "status.providerID", func(c *karpv1.NodeClaim) string { return c.Status.ProviderID })
	index(ctx, m, "status.instanceID", instanceOf)
	for field, part := range map[string]func(*karpv1.NodeClassReference) string{
		"group": func(r *karpv1.NodeClassReference) string { return r.Group },
		"kind":  func(r *karpv1.NodeClassReference) string { return r.Kind },
		"name":  func(r *karpv1.NodeClassReference) string { return r.Name },
	} {
		index(ctx, m, "spec.nodeClassRef."+field, func(c *karpv1.NodeClaim) string { return part(c.Spec.NodeClassRef) })
		index(ctx, m, "spec.template.spec.nodeClassRef."+field, func(p *karpv1.NodePool) string { return part(p.Spec.Template.Spec.NodeClassRef) })
	}
}

func index[T any, P interface {
	*T
	client.Object
}](ctx context.Context, m manager.Manager, field string, value func(P) string) {
	lo.Must0(m.GetFieldIndexer().IndexField(ctx, P(new(T)), field, func(o client.Object) []string { return []string{value(o.(P))} }))
}

func instanceOf(claim *karpv1.NodeClaim) string { return path.Base(claim.Status.ProviderID) }
