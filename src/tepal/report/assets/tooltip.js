// A tooltip that shows its value as text, never as markup.
const tooltip = document.getElementById("tooltip");

function showTooltip(_handler, event, _item, value) {
  tooltip.hidden = !value;
  if (!value) return;
  tooltip.textContent = value;
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const below = event.clientY + 16 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(left, 4)}px`;
  tooltip.style.top = `${below ? event.clientY + 16 : event.clientY - tooltip.offsetHeight - 10}px`;
}

addEventListener("scroll", () => (tooltip.hidden = true), { passive: true });
