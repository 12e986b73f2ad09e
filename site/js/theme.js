// Light or dark, as the page around a notebook's output is. A rich display inlines this file.

// Keeps the theme of `root` in step with the colour of the text at `element`.
export function followTheme(element, root, onChange) {
  const follow = () => {
    const [red, green, blue] = element.ownerDocument.defaultView.getComputedStyle(element).color.match(/[\d.]+/g) ?? [];
    const theme = Number(red) + Number(green) + Number(blue) > 382 ? "dark" : "light";
    if (root.dataset.theme === theme) return;
    root.dataset.theme = theme;
    onChange();
  };
  const { body, documentElement } = element.ownerDocument;
  const observers = [new MutationObserver(follow), new ResizeObserver(follow)];
  for (const part of [body, documentElement]) observers[0].observe(part, { attributes: true });
  observers[1].observe(element); // it has no colour until it is in the page
  follow();
  return () => observers.forEach((observer) => observer.disconnect());
}
