package guards

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func kubernetes() Guard {
	return Guard{
		ID: "kubernetes", Family: Damage,
		Doc: "Asks before kubectl, helm and their kin change a cluster, unless its context is a local one such as kind, k3d, minikube " +
			"or Docker Desktop. The context comes from the options, then from the kubeconfig.",
		Examples: []Example{
			{"kubectl --context prod delete pvc --all", Ask, "prod is not local"},
			{"helm upgrade shop ./chart", Ask, "no local context is selected"},
			{"kubectl --context kind-dev apply -f app.yaml", Pass, "kind is local"},
			{"kubectl apply -f app.yaml --dry-run=server", Pass, "a dry run"},
		},
		Judge: askAbout("use --dry-run, or a local cluster with --context", func(in *Input, run effects.Run) string {
			if harmOf(clusterUsages, run) == "" || slices.Contains(run.Args, "view-last-applied") {
				return ""
			}
			context := in.clusterContext(run)
			if matchesName(localContexts, context) {
				return ""
			}
			return "changes the cluster of " + cmp.Or(context, "the current context") + ", which is not known to be local"
		}),
	}
}

const localContexts = "kind kind-* k3d-* minikube minikube-* docker-desktop docker-for-desktop rancher-desktop orbstack colima colima-* microk8s crc-*"

var clusterUsages = []usage{
	{
		programs: "kubectl oc k", unless: "--local", does: "writes",
		words: "apply|create|delete|replace|patch|edit|scale|autoscale|drain|cordon|uncordon|taint|label|annotate|set|expose|run",
	},
	{programs: "kubectl oc k", words: "rollout restart|undo|pause|resume", does: "writes"},
	{programs: "helm", words: "install|upgrade|uninstall|delete|del|un|rollback", does: "writes"},
	{programs: "helmfile", words: "apply|sync|destroy|delete", does: "writes"},
	{programs: "argocd", words: "app sync|rollback", does: "writes"},
	{programs: "skaffold kapp tilt", words: "run|deploy|delete|down", does: "writes"},
	{programs: "flux istioctl", words: "delete|uninstall", does: "writes"},
}

func (in *Input) clusterContext(run effects.Run) string {
	args := run.Parse(argv.Spec{Valued: effects.KubectlOptions + " --kube-context"})
	if context := args.Value("--context", "--kube-context"); context != "" || args.Has("--server", "-s") {
		return context
	}
	if run.Remote != "" {
		return ""
	}
	if context := in.contextChosenInCall(); context != "" {
		return context
	}
	files := cmp.Or(args.Value("--kubeconfig"), run.Env["KUBECONFIG"], in.env("KUBECONFIG"), filepath.Join(in.Home, ".kube", "config"))
	for _, file := range filepath.SplitList(files) {
		content, _ := effects.ReadText(operandPath(run, file))
		for line := range strings.Lines(content) {
			if context, ok := strings.CutPrefix(line, "current-context:"); ok {
				return strings.Trim(context, "\"' \r\n")
			}
		}
	}
	return ""
}

// contextChosenInCall is the context that the call itself switches to. A remote one wins, whatever the order.
func (in *Input) contextChosenInCall() (context string) {
	for _, run := range in.Effects.Runs {
		switch {
		case context != "" && !matchesName(localContexts, context):
			return context
		case usage{programs: "kubectl", words: "config use-context|use"}.matches(run), run.Program == "kubectx" && len(run.Args) == 1:
			context = run.Args[len(run.Args)-1]
		case usage{programs: "kind k3d minikube", words: "create|cluster|start"}.matches(run):
			context = "kind"
		}
	}
	return context
}
