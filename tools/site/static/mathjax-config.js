// This is a file, not an inline script, because Sphinx's search highlighter rewrites inline text.
window.MathJax = {
  jax: ["input/TeX", "output/HTML-CSS"],
  tex2jax: { ignoreClass: "content", processClass: "math" },
  "HTML-CSS": {
    availableFonts: [],
    imageFont: null,
    preferredFont: null,
    webFont: "STIX-Web",
    linebreaks: { automatic: true, width: "container" },
  },
  displayAlign: "left",
  messageStyle: "none",
  showMathMenu: false,
  AuthorInit() {
    // MathJax moves each equation's TeX into a script element, which the highlighter must skip.
    const protectSources = () =>
      document.querySelectorAll(".math script").forEach((e) => e.classList.add("nohighlight"));
    MathJax.Hub.Register.PreProcessor(protectSources, 100);
    MathJax.Hub.Register.StartupHook("End", () => {
      shrinkWideEquations();
      window.addEventListener("resize", shrinkWideEquations);
    });
  },
};

// Scale down each equation that line breaks cannot fit, such as a matrix on a phone.
function shrinkWideEquations() {
  for (const container of document.querySelectorAll("div.math")) {
    const equation = container.querySelector(".MathJax_Display");
    if (!equation) continue;
    equation.style.zoom = "";
    const ratio = container.clientWidth / container.scrollWidth;
    if (ratio < 1) equation.style.zoom = 0.97 * ratio;
  }
}
