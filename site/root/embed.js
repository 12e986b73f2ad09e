// For someone else's page: fits each embedded floatlab figure to its content.
{
  const { origin } = new URL(document.currentScript.src);
  const frames = () => [...document.querySelectorAll("iframe[data-floatlab]")];
  addEventListener("message", (message) => {
    const frame = frames().find(({ contentWindow }) => contentWindow === message.source);
    const height = message.data?.floatlabHeight;
    if (frame && message.origin === origin && Number.isFinite(height)) {
      Object.assign(frame.style, { boxSizing: "content-box", height: `${height}px` });
    }
  });
  // A frame may have loaded before this script.
  for (const frame of frames()) frame.contentWindow?.postMessage("floatlabHeight", "*");
}
