// Fits our output to the page around it, such as a notebook. apps/displays.py inlines this file.

// Keeps the theme of `root` in step with the colour of the text at `element`.
export function followTheme(element, root, onChange = () => {}) {
  const follow = () => {
    const [red, green, blue] = getComputedStyle(element).color.match(/[\d.]+/g) ?? [];
    const theme = Number(red) + Number(green) + Number(blue) > 382 ? "dark" : "light";
    if (root.dataset.theme === theme) return;
    root.dataset.theme = theme;
    onChange();
  };
  const observers = [new MutationObserver(follow), new ResizeObserver(follow)];
  for (const part of [document.body, document.documentElement]) observers[0].observe(part, { attributes: true });
  observers[1].observe(element); // it has no colour until it is in the page
  follow();
  return () => observers.forEach((observer) => observer.disconnect());
}

// Gives a frame that has loaded the host's theme, and the height of its content.
export function fitFrame(frame) {
  const root = frame.contentDocument.documentElement;
  followTheme(frame, root);
  const fit = () => root.offsetHeight && (frame.style.height = `${root.offsetHeight + 1}px`); // 0 while it is hidden
  new frame.contentWindow.ResizeObserver(() => requestAnimationFrame(fit)).observe(root);
}
