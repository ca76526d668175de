// The pages work without this script. It keeps their live parts current, and makes the copy buttons copy.

const idle = 3000;
const busy = 300;

/**
 * Replaces a live part, and keeps what the person has opened, focused or selected in it.
 * @param {Element} shown
 * @param {Element} fresh
 */
function update(shown, fresh) {
  for (const details of fresh.querySelectorAll("details")) {
    details.open = document.getElementById(details.id)?.hasAttribute("open") ?? false;
  }
  const selection = getSelection();
  if (shown.isEqualNode(fresh) || (selection?.type === "Range" && shown.contains(selection.anchorNode))) {
    return;
  }
  const focused = shown.contains(document.activeElement) ? document.activeElement : null;
  shown.replaceWith(fresh);
  if (focused) {
    document.getElementById(focused.id)?.focus({ preventScroll: true });
  }
}

/** @returns {Promise<boolean>} whether the page is now current */
async function refresh() {
  const response = await fetch(document.body.dataset.source ?? "");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const shown of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh) {
      update(shown, fresh);
    }
  }
  return response.ok;
}

/** Refreshes while the tab is in view, and less often where that is slow. */
async function follow() {
  for (let cost = 0; ; ) {
    const wait = document.querySelector("[aria-busy=true]") ? busy : Math.max(idle, 20 * cost);
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (!document.hidden) {
      const start = performance.now();
      const current = await refresh().catch(() => false);
      document.getElementById("stale")?.toggleAttribute("hidden", current);
      cost = performance.now() - start;
    }
  }
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = document.getElementById(button.dataset.copy ?? "");
  if (!source) {
    return;
  }
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), idle);
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.copy) {
    copy(target);
  }
});

if (document.querySelector("[data-live]")) {
  follow();
}
