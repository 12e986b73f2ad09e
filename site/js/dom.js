// The page's side of the wire: controls become events, and new markup updates the page in place.

// A scope is the document, or the shadow root of a chapter in a notebook. Its root holds the page's state.
export const rootOf = (scope) => scope.firstElementChild;
export const listen = (scope, ...rest) => (scope.defaultView ?? scope).addEventListener(...rest);

export function showNotice(scope, text) {
  scope.getElementById("notices").textContent = text;
  scope.getElementById("notice").hidden = !text;
}

export function watchInput(scope, send, follow, sendBytes) {
  const open = async ({ name, dataset }, files) => {
    if (dataset.total) sendBytes(name, files, dataset);
    else if (files.length > 1) send(`extra_files:${name}`, String(files.length));
    // One byte past the limit is enough for Python to refuse it.
    else send(name, await files[0].slice(0, Number(dataset.limit) + 1).text());
  };
  const report = (control, waits) => {
    if (control.type === "file") {
      if (control.files.length) open(control, [...control.files]);
      control.value = "";
    } else if (control.name) {
      const value = control.type === "checkbox" && !control.checked ? "" : control.value;
      send(control.name, value, { replaces: control.name !== "set", waits });
    }
  };
  const isText = (control) => ["text", "textarea"].includes(control.type);

  // Whatever the reader changed before this script ran.
  for (const control of scope.querySelectorAll("input, textarea:not([data-keep]), select")) {
    const changed = control.options
      ? !control.selectedOptions[0].defaultSelected
      : ["radio", "checkbox"].includes(control.type)
        ? control.checked && !control.defaultChecked
        : control.value !== control.defaultValue;
    if (changed) report(control, false);
  }
  listen(scope, "input", ({ target }) => report(target, isText(target)));
  // A browser needs seconds and a gigabyte to lay out a million numbers, so they skip the box.
  listen(scope, "paste", (event) => {
    const [box, pasted] = [event.target, event.clipboardData.getData("text")];
    if (!(pasted.length > Number(box.dataset.longest))) return;
    event.preventDefault();
    send(box.name, box.value.slice(0, box.selectionStart) + pasted + box.value.slice(box.selectionEnd));
    box.value = "";
  });
  // A drop that misses a file input goes to the nearest one in its card, not to a new browser tab.
  for (const type of ["dragover", "drop"]) {
    listen(scope, type, (event) => {
      const near = event.target.closest?.("figure :is([type=file], :has([type=file])), figure");
      const control = near?.matches("input") ? near : near?.querySelector("[type=file]");
      if (!control || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop" && event.dataTransfer.files.length) open(control, [...event.dataTransfer.files]);
    });
  }
  listen(scope, "submit", (event) => event.preventDefault());
  listen(scope, "action", ({ detail }) => send(...detail)); // from a plot

  listen(scope, "click", async (event) => {
    const target = event.target.closest("button[name], [data-copy], [data-skip], a[href^='#']");
    if (target?.matches("a")) {
      event.preventDefault();
      if ("adds" in target.dataset) send("set", target.hash);
      else follow(target.hash);
      show(scope.getElementById(target.dataset.shows));
    } else if (target?.matches("[data-skip]")) {
      show(scope.querySelector("main"));
    } else if (target?.dataset.copy) {
      getSelection().selectAllChildren(target.previousElementSibling);
      // Unlike navigator.clipboard, this works over plain HTTP and in an embed.
      target.classList.toggle("copied", document.execCommand("copy"));
      setTimeout(() => target.classList.remove("copied"), 1500);
    } else if (target) {
      send(target.name, target.value);
      show(scope.getElementById(target.dataset.shows));
    }
  });

  // A banner's button goes away with its banner.
  listen(scope, "click", ({ target }) => target.matches(".banners button") && focus(scope.querySelector("main")));

  const move = (chip, place) => {
    const other = chip.parentElement.children[place];
    if (!other || other === chip) return;
    send("move", `${chip.dataset.move},${place}`);
    other.focus();
  };
  listen(scope, "keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    const { target, altKey, ctrlKey, metaKey } = event;
    if (!by || altKey || ctrlKey || metaKey || !target.matches("[data-move], [role=toolbar] > *")) return;
    event.preventDefault();
    if (target.dataset.move) move(target, Number(target.dataset.move) + by);
    else (by > 0 ? target.nextElementSibling : target.previousElementSibling)?.focus();
  });
  listen(scope, "pointerdown", (down) => {
    const chip = down.target.closest("[data-move]");
    if (!chip || down.button) return;
    const places = [...chip.parentElement.children].map((each) => each.getBoundingClientRect());
    chip.setPointerCapture(down.pointerId);
    const zoom = chip.currentCSSZoom ?? 1; // of the projector view
    chip.onpointermove = ({ x, y }) => (chip.style.translate = `${(x - down.x) / zoom}px ${(y - down.y) / zoom}px`);
    chip.onpointerup = chip.onpointercancel = ({ type, x, y }) => {
      chip.onpointermove = chip.onpointerup = chip.onpointercancel = chip.style.translate = null;
      const away = places.map((at) => Math.hypot(at.x + at.width / 2 - x, at.y + at.height / 2 - y));
      if (type === "pointerup") move(chip, away.indexOf(Math.min(...away)));
    };
  });
}

// The keyboard goes where the eye is sent.
function show(element) {
  if (!element) return;
  focus(element);
  element.scrollIntoView();
}

// It takes the focus only for now: a click on its text should not give it back.
function focus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.addEventListener("blur", () => element.removeAttribute("tabindex"), { once: true });
}

const isSameKind = (one, other) => one.nodeName === other.nodeName && one.type === other.type && ["own", "bokeh"].every((key) => one.dataset?.[key] === other.dataset?.[key]);

// Elements are kept and updated, so focus, carets, drags and open folds survive a repaint.
// The children of an element marked data-own belong to a script, such as a plot's.
export function morph(slot, markup, hasUnsentInput) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  const focused = slot.getRootNode().activeElement;
  const held = slot.contains(focused) && { name: focused.name, value: focused.getAttribute("value") };
  morphChildren(slot, template.content);
  if (held) keepFocus();
  slot.dispatchEvent(new CustomEvent("redraw", { bubbles: true, detail: markup }));

  // The focused control may have moved, or be gone.
  function keepFocus() {
    const namesakes = [...slot.querySelectorAll("[name]")].filter(({ name }) => name === held.name);
    const same = namesakes.filter((control) => control.getAttribute("value") === held.value);
    const choices = same.length ? same : namesakes;
    if (choices.length ? choices.includes(focused) : focused.isConnected) return;
    if (choices.length) choices[0].focus({ preventScroll: true });
    else focus(slot);
  }

  function morphChildren(parent, model) {
    const [have, want] = [[...parent.childNodes], [...model.childNodes]];
    // A last child marked data-pinned stays the same element, whatever comes and goes before it.
    const pinned = [have, want].every((nodes) => nodes.at(-1)?.hasAttribute?.("data-pinned")) ? have.pop() : null;
    if (pinned) morphElement(pinned, Object.assign(want.pop(), { open: pinned.open }));
    want.forEach((node, index) => {
      const old = have[index];
      if (!old) parent.insertBefore(node, pinned);
      else if (!isSameKind(old, node)) old.replaceWith(node);
      else if (old.nodeType === Node.TEXT_NODE) morphText(old, node);
      else morphElement(old, node);
    });
    have.slice(want.length).forEach((node) => node.remove());
  }

  function morphText(old, node) {
    if (old.data !== node.data) old.data = node.data;
  }

  function morphElement(old, node) {
    const isControl = old.matches("input, select, textarea") && old.type !== "file";
    const tooLongToResend = "withheld" in node.dataset && old.value.length > Number(old.dataset.longest);
    const keeps = isControl && (hasUnsentInput(old) || tooLongToResend);
    const { value, checked } = keeps ? old : node;
    for (const { name } of [...old.attributes]) {
      if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    if (!("own" in node.dataset)) morphChildren(old, node);
    if (isControl && old.value !== value && old.type !== "radio") old.value = value;
    if (isControl && checked !== undefined) old.checked = checked;
  }
}
