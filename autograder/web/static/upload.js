// Names the chosen files, and checks their size. The form works without this file.

const chooser = document.querySelector(".drop input");
if (chooser) {
  const caption = document.querySelector(".drop b");
  const prompt = caption.textContent;
  chooser.addEventListener("change", () => {
    const files = [...chooser.files];
    const size = files.reduce((sum, file) => sum + file.size, 0);
    caption.textContent = files.map((file) => file.name).join(", ") || prompt;
    chooser.setCustomValidity(size > chooser.dataset.maxBytes ? chooser.dataset.tooLarge : "");
    if (files.length) chooser.reportValidity();
  });
}
