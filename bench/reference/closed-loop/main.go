// Command closed-loop-reference runs Karpenter's controllers against an API server, with a model of EC2 and of the
// nodes behind it, and plays a script on the wall clock. It prints what happens, as one line of JSON for each event.
package main

import (
	"context"
	"flag"
	"os"

	"github.com/samber/lo"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	flags := flag.NewFlagSet(os.Args[0], flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "access to a throwaway API server")
	catalogDir := flags.String("catalog", "", "catalog folder")
	scriptPath := flags.String("script", "", "a Scenario, as script.py flattens it")
	socket := flags.String("socket", "", "where to answer Cluster Autoscaler about the node groups")
	lo.Must0(flags.Parse(os.Args[1:]))

	var play script
	lo.Must0(readJSON(*scriptPath, &play))
	config := lo.Must(clientcmd.BuildConfigFromFlags("", *kubeconfig))
	config.QPS = -1 // every kubelet would have a limit of its own
	api := lo.Must(client.New(config, client.Options{}))

	ctx := withSettings(context.Background(), play.Delays)
	log := newJournal(os.Stdout)
	cloud := newCloud(loadCatalog(*catalogDir), play.Delays, log)
	manager, describe := newKarpenter(ctx, config, cloud, len(play.Groups) == 0)
	nodes := &kubelet{ctx: ctx, api: api, cache: manager.GetClient(), cloud: cloud, delays: play.Delays, log: log}
	cloud.boot, cloud.forget = nodes.boot, nodes.forget
	nodes.register(manager)
	(&disks{api: api, delays: play.Delays}).register(manager)
	log.watch(ctx, manager, cloud)
	(&autoScaling{cloud: cloud, describe: describe, groups: play.Groups}).serve(*socket)
	if len(play.Metrics) > 0 {
		(&metrics{all: play.Metrics, cache: manager.GetClient(), log: log}).register(ctx, api)
	}

	go func() { lo.Must0(manager.Start(ctx)) }()
	(&player{api: api, cloud: cloud, log: log}).play(ctx, play)
}
