package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/autoscaler/cluster-autoscaler/cloudprovider"
	"k8s.io/autoscaler/cluster-autoscaler/config"
	caflags "k8s.io/autoscaler/cluster-autoscaler/config/flags"
	cacontext "k8s.io/autoscaler/cluster-autoscaler/context"
	"k8s.io/autoscaler/cluster-autoscaler/core"
	"k8s.io/autoscaler/cluster-autoscaler/debuggingsnapshot"
	"k8s.io/autoscaler/cluster-autoscaler/processors/scaledowncandidates"
	"k8s.io/autoscaler/cluster-autoscaler/processors/scaledowncandidates/emptycandidates"
	"k8s.io/autoscaler/cluster-autoscaler/processors/scaledowncandidates/previouscandidates"
	"k8s.io/autoscaler/cluster-autoscaler/simulator/clustersnapshot/predicate"
	"k8s.io/autoscaler/cluster-autoscaler/simulator/clustersnapshot/store"
	"k8s.io/autoscaler/cluster-autoscaler/simulator/drainability/rules"
	"k8s.io/autoscaler/cluster-autoscaler/simulator/framework"
	"k8s.io/autoscaler/cluster-autoscaler/simulator/options"
	kubeutil "k8s.io/autoscaler/cluster-autoscaler/utils/kubernetes"
	"k8s.io/client-go/informers"
	"k8s.io/klog/v2"
)

// liveProvider asks the closed loop's model of EC2 Auto Scaling about the groups, at the start of every scan.
type liveProvider struct {
	*provider
	client   *http.Client
	machines map[string]instanceType
}

func (p *liveProvider) ask(request string) (list groupList, err error) {
	answer, err := p.client.Get("http://groups/" + request)
	if err != nil {
		return list, err
	}
	defer answer.Body.Close()
	err = json.NewDecoder(answer.Body).Decode(&list)
	return list, err
}

func (p *liveProvider) Refresh() error {
	list, err := p.ask("describe")
	if err != nil {
		return err
	}
	specs, err := list.discover(p.machines)
	p.provider = newProvider(specs, nil, p.limits)
	for name, each := range p.groups {
		live := &liveGroup{group: each.(*group), cloud: p}
		p.groups[name] = live
		for _, instance := range live.instances {
			p.owners[path.Base(instance.Id)] = live
		}
	}
	return err
}

type liveGroup struct {
	*group
	cloud *liveProvider
}

func (g *liveGroup) IncreaseSize(by int) error {
	if _, err := g.cloud.ask(fmt.Sprintf("grow/%s/%d", g.Id(), by)); err != nil {
		return err
	}
	return g.group.IncreaseSize(by)
}

func (g *liveGroup) DeleteNodes(nodes []*corev1.Node) error {
	for _, node := range nodes {
		if _, err := g.cloud.ask("terminate/" + path.Base(node.Spec.ProviderID)); err != nil {
			return err
		}
		g.spec.DesiredCapacity--
	}
	return nil
}

func (g *liveGroup) GetOptions(options config.NodeGroupAutoscalingOptions) (*config.NodeGroupAutoscalingOptions, error) {
	return g.withTags(options), nil
}

// runLoop scans the cluster of --kubeconfig until it is killed. It takes all of the autoscaler's own flags.
func runLoop(args []string) error {
	catalogDir := flag.String("catalog", "", "folder that holds instance-types.json.gz")
	socket := flag.String("socket", "", "where the closed loop answers about the node groups")
	if err := flag.CommandLine.Parse(args); err != nil {
		return err
	}
	setUpLog(true)
	settings := caflags.AutoscalingOptions()
	settings.CloudProviderName = cloudprovider.AwsProviderName

	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", *socket) }
	cloud := &liveProvider{provider: &provider{limits: cacontext.NewResourceLimiterFromAutoscalingOptions(settings)},
		client: &http.Client{Transport: &http.Transport{DialContext: dial}}}
	var err error
	if cloud.machines, err = readMachines(*catalogDir); err != nil {
		return err
	}
	api := kubeutil.CreateKubeClient(settings.KubeClientOpts)
	watches := informers.NewSharedInformerFactory(api, 0)
	scheduler, err := framework.NewHandle(watches, nil, false)
	if err != nil {
		return err
	}
	snapshot := predicate.NewPredicateSnapshot(store.NewDeltaSnapshotStore(settings.ClusterSnapshotParallelism), scheduler, false)
	deleteOptions := options.NewNodeDeleteOptions(settings)
	drainRules := rules.Default(deleteOptions)

	// Empty nodes are looked at first, and then those that were unneeded at the scan before.
	steps, earlier := processorsOnAWS(settings), previouscandidates.NewPreviousCandidates()
	steps.ScaleDownCandidatesNotifier.Register(earlier)
	steps.ScaleDownNodeProcessor = scaledowncandidates.NewScaleDownCandidatesSortingProcessor([]scaledowncandidates.CandidatesComparer{
		emptycandidates.NewEmptySortingProcessor(emptycandidates.NewNodeInfoGetter(snapshot), deleteOptions, drainRules), earlier})
	autoscaler, failure := core.NewAutoscaler(core.AutoscalerOptions{
		AutoscalingOptions: settings, KubeClient: api, InformerFactory: watches, CloudProvider: cloud, FrameworkHandle: scheduler,
		ClusterSnapshot: snapshot, Processors: steps, DeleteOptions: deleteOptions, DrainabilityRules: drainRules,
		DebuggingSnapshotter: debuggingsnapshot.NewDebuggingSnapshotter(false),
	}, watches)
	if failure != nil {
		return failure
	}
	watches.Start(wait.NeverStop)
	watches.WaitForCacheSync(wait.NeverStop)
	for {
		time.Sleep(settings.ScanInterval)
		if failure := autoscaler.RunOnce(time.Now()); failure != nil {
			klog.Error(failure)
		}
	}
}
