package guards

import (
	"slices"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func infrastructure() Guard {
	return Guard{
		ID: "infrastructure", Family: Damage,
		Doc: "Asks before Terraform, OpenTofu, Pulumi and their kin apply, destroy or edit state, and before a hosting tool deploys to production.",
		Examples: []Example{
			{"terraform -chdir=infra apply -auto-approve", Ask, "it changes real resources"},
			{"tofu state rm aws_db_instance.main", Ask, "it edits the state"},
			{"terraform plan -destroy", Pass, "it only plans"},
		},
		Judge: askAbout("show the plan or preview, and let the user apply it", func(_ *Input, run effects.Run) string {
			if run.Program == "vercel" && run.Parse(argv.Spec{Valued: "--target"}).Value("--target") == "production" {
				run.Args = append(slices.Clip(run.Args), "--prod")
			}
			return harmOf(infrastructureUsages, run)
		}),
	}
}

const (
	terraforms       = "terraform tofu opentofu terragrunt tf"
	changesResources = "changes or destroys real infrastructure"
	goesLive         = "changes what runs in production"
	changesState     = "changes the record of what infrastructure exists"
)

var infrastructureUsages = []usage{
	{programs: terraforms, words: "apply|destroy|apply-all|destroy-all", does: changesResources},
	{programs: "terragrunt", words: "run-all|run|stack apply|destroy", does: changesResources},
	{programs: terraforms, words: "state rm|mv|push|replace-provider", does: changesState},
	{programs: terraforms, words: "import|taint|force-unlock", does: changesState},
	{programs: terraforms, words: "workspace delete", does: changesState},
	{programs: "pulumi", words: "up|update|destroy|down|dn", does: changesResources},
	{programs: "pulumi", words: "stack rm|import", does: changesState},
	{programs: "pulumi", words: "state delete|move|rename|unprotect|edit", does: changesState},
	{programs: "cdk aws-cdk cdktf serverless sls sst sam", words: "deploy|destroy|remove|delete", does: changesResources},
	{programs: "aws", words: "cloudformation deploy|update-stack|execute-change-set", unless: "--no-execute-changeset", does: changesResources},
	{programs: "az", words: "deployment group|sub|mg|tenant create", does: changesResources},
	{programs: "azd", words: "up|down|provision", unless: "--preview", does: changesResources},
	{programs: "vercel", words: "build|dev|pull|env|ls|list|logs|inspect"}, // these take --prod too, and deploy nothing
	{programs: "vercel", with: "--prod --production", does: goesLive},
	{programs: "vercel", words: "promote|rollback status"},
	{programs: "vercel", words: "promote|rollback", does: goesLive},
	{programs: "netlify ntl", words: "deploy", with: "--prod -p --prod-if-unlocked", does: goesLive},
	{programs: "firebase fly flyctl wrangler", words: "deploy", unless: "--build-only", does: goesLive},
	{programs: "gcloud", words: "app|run|functions deploy", unless: "--no-promote --no-traffic", does: goesLive},
	{programs: "vagrant", words: "destroy", does: "deletes virtual machines with their disks"},
	{programs: "eksctl kops", words: "delete", does: changesResources},
	{programs: "nomad", words: "job stop", does: changesResources},
	{programs: "nomad", words: "stop", does: changesResources},
}
