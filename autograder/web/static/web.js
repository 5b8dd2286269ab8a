// Conveniences only: every page works without this file.

const marking = document.getElementById("mark");
if (marking) {
  const { score, comment } = marking.elements;
  score.focus({ preventScroll: true }); // on a phone, the answer comes first
  score.setSelectionRange(0, score.value.length);
  for (const button of marking.querySelectorAll(".reuse")) {
    button.addEventListener("click", () => {
      score.value = button.dataset.score;
      comment.value = button.dataset.comment;
      score.focus();
      score.select();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.target === comment) {
      if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        marking.requestSubmit();
      }
    } else if (/^[a-z]$/i.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      document.querySelector(`[data-key="${event.key.toLowerCase()}"]`)?.click();
    }
  });
}
