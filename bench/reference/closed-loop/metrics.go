package main

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type object = map[string]any

// series is a metric over time. Each point holds until the next. For cpu and memory it is the sum over a workload's pods.
type series struct {
	Namespace, Name string
	Selector        map[string]string
	Points          []struct {
		At    time.Duration
		Value resource.Quantity
	}
}

func (s series) millisAt(at time.Duration) int64 {
	value := s.Points[0].Value
	for _, point := range s.Points {
		if point.At <= at {
			value = point.Value
		}
	}
	return value.MilliValue()
}

// metrics stands in for metrics-server and for an adapter of external metrics. Both answer with the present value.
type metrics struct {
	all   []series
	cache client.Reader
	log   *journal
}

// register starts a server on 127.0.0.1, and has the API server forward the two metrics APIs to it.
func (m *metrics) register(ctx context.Context, api client.Client) {
	routes := http.NewServeMux()
	answer := func(pattern string, body func(*http.Request) object) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			lo.Must0(json.NewEncoder(w).Encode(body(r)))
		})
	}
	answer("/apis/{group}/v1beta1", func(r *http.Request) object {
		pods := object{"name": "pods", "namespaced": true, "kind": "PodMetrics", "verbs": []string{"list"}}
		return object{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": r.PathValue("group") + "/v1beta1", "resources": []object{pods}}
	})
	answer("/apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods", m.ofPods)
	answer("/apis/external.metrics.k8s.io/v1beta1/namespaces/{namespace}/{metric}", m.external)
	port := int64(httptest.NewTLSServer(routes).Listener.Addr().(*net.TCPAddr).Port)

	lo.Must0(api.Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "metrics"},
		Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"}}))
	for _, group := range []string{"metrics.k8s.io", "external.metrics.k8s.io"} {
		lo.Must0(api.Create(ctx, &unstructured.Unstructured{Object: object{
			"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": object{"name": "v1beta1." + group},
			"spec": object{"group": group, "version": "v1beta1", "groupPriorityMinimum": int64(100), "versionPriority": int64(100),
				"insecureSkipTLSVerify": true, "service": object{"namespace": "default", "name": "metrics", "port": port}}}}))
	}
}

// ofPods shares each sum evenly among the pods that run and are not being deleted.
func (m *metrics) ofPods(r *http.Request) object {
	var pods corev1.PodList
	selector := client.MatchingLabelsSelector{Selector: lo.Must(labels.Parse(r.URL.Query().Get("labelSelector")))}
	lo.Must0(m.cache.List(r.Context(), &pods, client.InNamespace(r.PathValue("namespace")), selector))
	serving := lo.Filter(pods.Items, func(pod corev1.Pod, _ int) bool {
		return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
	})
	items := lo.Map(serving, func(pod corev1.Pod, _ int) object {
		usage := corev1.ResourceList{}
		for _, s := range m.all {
			if s.Namespace == pod.Namespace && labels.SelectorFromSet(s.Selector).Matches(labels.Set(pod.Labels)) {
				usage[corev1.ResourceName(s.Name)] = *resource.NewMilliQuantity(s.millisAt(m.log.elapsed())/int64(len(serving)), resource.DecimalSI)
			}
		}
		return object{"metadata": object{"namespace": pod.Namespace, "name": pod.Name}, "timestamp": metav1.Now(), "window": "15s",
			"containers": []object{{"name": pod.Spec.Containers[0].Name, "usage": usage}}}
	})
	return object{"kind": "PodMetricsList", "apiVersion": "metrics.k8s.io/v1beta1", "items": items}
}

func (m *metrics) external(r *http.Request) object {
	items := lo.FilterMap(m.all, func(s series, _ int) (object, bool) {
		value := resource.NewMilliQuantity(s.millisAt(m.log.elapsed()), resource.DecimalSI)
		return object{"metricName": s.Name, "timestamp": metav1.Now(), "value": value},
			s.Namespace == r.PathValue("namespace") && s.Name == r.PathValue("metric")
	})
	return object{"kind": "ExternalMetricValueList", "apiVersion": "external.metrics.k8s.io/v1beta1", "items": items}
}
