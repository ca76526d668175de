//go:build realtools && sqlite_fts5 && unix

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "save the manager's pages in this folder, in light and dark")

// patience is for a loaded machine. Nothing takes this long on an idle one.
const patience = 2 * time.Minute

const narrow, wide = 400, 1280

// tab is a page in headless Chromium, which is worked by the keyboard alone.
type tab struct {
	*testing.T
	ctx context.Context
}

func openChromium(t *testing.T) tab {
	program, err := exec.LookPath("chromium")
	require.NoError(t, err, "this test needs chromium on PATH")
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	t.Cleanup(cancel)
	// chromedp turns the sandbox off for root alone, for whom Chromium would not start.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WSURLReadTimeout(patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(wide, 800))

	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			assert.Equal(t, "network", message.Source, "the console says: %s", message.Text) // a refusal's status is no fault
		}
	})
	t.Cleanup(func() {
		assert.NoError(t, chromedp.Cancel(ctx))
		cancel()
		listening.Wait()
	})
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, steps...))
}

func (b tab) eval(script string, args ...any) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+fmt.Sprintf(script, args...)+")))()", chromedp.EvalAwaitPromise))
	require.NoError(b, err, script)
	return value
}

func (b tab) load(step chromedp.Action[chromedp.Void]) (status int) {
	b.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	require.NoError(b, err)
	b.until(`!document.querySelector("[autofocus]") || document.activeElement.autofocus`) // it comes with the first frame, which may be after the load
	return int(response.Status)
}

// focus goes to the last control that has a label or fits a selector.
func (b tab) focus(label string) {
	b.Helper()
	found := b.eval(`(label => {
		const all = [...document.querySelectorAll("a, button, summary")];
		const control = all.findLast(c => (c.ariaLabel ?? c.textContent).trim() === label) ?? document.querySelector(label);
		control?.focus();
		return control === document.activeElement;
	})(%q)`, label)
	require.Equal(b, "true", found, "nothing called %q takes the focus in:\n%s", label, b.text())
}

// press follows links and buttons, one after the other.
func (b tab) press(labels ...string) {
	b.Helper()
	for _, label := range labels {
		b.focus(label)
		b.load(chromedp.KeyEvent("\r"))
	}
}

func (b tab) keys(control, keys string) {
	b.Helper()
	b.focus(control)
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) text() string { return b.eval("document.body.innerText") }

// until waits for a condition, without loading the page again.
func (b tab) until(condition string) {
	b.Helper()
	for deadline := time.Now().Add(patience); b.eval("%s", condition) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("still not %s in:\n%s", condition, b.text())
		}
		b.eval(`document.dispatchEvent(new Event("visibilitychange"))`) // as on coming back to the tab, which spares the wait for a refresh
	}
}

func (b tab) sees(texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

func (b tab) fits(name string) {
	b.Helper()
	assert.Empty(b, b.eval(`document.documentElement.scrollWidth > innerWidth ? innerWidth : ""`), "%s is wider than its window", name)
}

// look checks what every page must get right, and saves it if that is asked for.
func (b tab) look(name string) {
	b.Helper()
	assert.Empty(b, b.eval(`[...document.querySelectorAll("a, button, select, textarea, input:not([type=hidden])")]
		.filter(c => !c.ariaLabel && !c.labels?.length && !(c.matches("a, button") && c.textContent.trim())).map(c => c.outerHTML)`), "%s: controls with no name", name)
	assert.Empty(b, b.eval(`[...document.querySelectorAll("[data-live] :is(a, button, summary, details):not([id])")].map(c => c.outerHTML)`),
		"%s: controls that a refresh would take the focus from", name)
	grounds := map[string]bool{}
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"dark", narrow}, {"dark", wide}, {"light", wide}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}},
		})
		require.NoError(b, err)
		b.do(chromedp.EmulateViewport(view.width, 800))
		b.fits(name)
		grounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
		if *screenshots != "" {
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b, err)
			require.NoError(b, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, view.scheme, view.width)), image, 0o644))
		}
	}
	assert.Len(b, grounds, 2, "%s has a light and a dark look", name)
}
