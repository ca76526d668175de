// This program stands in for the real ones: it reports how it was called, or fails as STANDIN says.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
)

const edition = "first"

func main() {
	input, _ := io.ReadAll(os.Stdin)
	dir, _ := os.Getwd()
	report := map[string]any{
		"edition": edition, "args": os.Args[1:], "input": string(input), "dir": dir, "pid": os.Getpid(),
		"launcher": os.Getenv("GUARDRAILS_LAUNCHER"), "goflags": os.Getenv("GOFLAGS"),
	}
	switch os.Getenv("STANDIN") {
	case "panic":
		panic(`out of "luck" \ here`)
	case "kill":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	case "refuse":
		fmt.Fprintln(os.Stderr, "guardrails: the event is cut off")
		os.Exit(2)
	case "silent":
		return
	case "message":
		report["systemMessage"] = "from the binary"
	case "noisy":
		fmt.Fprintln(os.Stderr, "a warning")
	}
	_ = json.NewEncoder(os.Stdout).Encode(report)
}
