// In a notebook the page is in a frame, which should be as tall as its charts.
if (window.frameElement) {
  new ResizeObserver(() => {
    frameElement.style.height = `${Math.ceil(document.body.getBoundingClientRect().height)}px`;
  }).observe(document.body);
}
