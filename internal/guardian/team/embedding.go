package team

import (
	"strings"

	"guardrails/internal/guardian/encoder"

	"github.com/tphakala/simd/f32"
)

// background is what engineering notes have in common, whatever their subject. Models differ widely in the cosine that
// they give unrelated notes, and with the mean of these taken off, one threshold serves them all.
// A change here needs a new suffix in modelName.
const background = `How we work. This page describes the process that the team follows, and who to ask when something is unclear.
Decision record. We considered several options and chose the simplest one. These are the context and the consequences.
Set up your environment. Install the tools, clone the repository and run the command below to check that it works.
Troubleshooting. If you see this error, look at the logs, find the cause and then follow these steps to fix it.
Overview of the architecture. The application has several components, and each service has one responsibility.
Add a new item. Open a pull request that changes the configuration file, and wait until it is merged and deployed.
Conventions. Follow these rules when you write code, so that it stays consistent and is easy to review.
Manage access. Some users need permission for this task. An administrator can grant it and remove it again.
Alerts and monitoring. This check fails when a job has not run. The dashboard shows the current state.
Data and content. Records are stored, updated and published through the API, and shown on a page.
Testing a change. Try it in a staging environment before it reaches production, and know how to undo it.
Como trabalhamos. Esta página descreve o processo da equipe, as decisões tomadas e os passos a seguir.`

func modelName(model *encoder.Model) string { return model.ID + "/centred-1" }

// centre takes the background off each vector, and gives it the length 1.
func centre(model *encoder.Model, vectors ...[]float32) {
	var mean []float32
	count := float32(strings.Count(background, "\n") + 1)
	for note := range strings.Lines(background) {
		vector := model.Embed(note)
		if f32.Normalize(vector, vector); mean == nil {
			mean = make([]float32, len(vector))
		}
		f32.AddScaled(mean, 1/count, vector)
	}
	for _, vector := range vectors {
		f32.Normalize(vector, vector)
		f32.Sub(vector, vector, mean)
		f32.Normalize(vector, vector)
	}
}
