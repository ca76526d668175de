// The pages work without this script. It keeps their live parts current and a draft safe, and makes the copy buttons copy.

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

/** Refreshes while a part is live and the tab is in view, at once when it comes back, and less often where that is slow. */
async function follow() {
  for (let cost = 0; document.querySelector("[data-live]"); ) {
    const wait = document.querySelector("[aria-busy=true]") ? busy : Math.max(idle, 20 * cost);
    await new Promise((resolve) => {
      setTimeout(resolve, wait);
      document.onvisibilitychange = resolve;
    });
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
  button.onblur = () => (button.textContent = "Copy");
}

/**
 * Keeps an unsent text in this tab while the person acknowledges a message or looks at another page.
 * @param {HTMLTextAreaElement} field
 */
function keepDraft(field) {
  const key = document.body.dataset.source ?? "";
  field.value ||= sessionStorage.getItem(key) ?? "";
  let posted = false;
  field.form?.addEventListener("submit", () => (posted = true));
  addEventListener("pageshow", () => (posted = false));
  addEventListener("pagehide", () => sessionStorage.setItem(key, posted ? "" : field.value));
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.copy) {
    copy(target);
  }
});

const draft = document.getElementById("draft");
if (draft instanceof HTMLTextAreaElement) {
  keepDraft(draft);
}

follow();
