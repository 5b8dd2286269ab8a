// For every page. A browser may restore one from memory on Back, after its owner has signed out.
addEventListener("pageshow", (event) => {
  if (event.persisted) {
    document.body.hidden = true;
    location.reload();
  }
});
