// A closed <details> prints empty. One that would fill pages is printed only if the reader opened it.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open], .long, .config)");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
