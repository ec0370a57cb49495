const LAYOUT = {
  height: 270,
  margin: { l: 10, r: 12, t: 10, b: 10 },
  font: { family: "system-ui, sans-serif", size: 12, color: "#44505c" },
  showlegend: true,
  legend: { orientation: "h", x: 0, y: 1.01, yanchor: "bottom", traceorder: "normal" },
};
const CONFIG = { responsive: true, displayModeBar: false };

// Charts in a closed section have no width yet, so they wait until it opens.
async function drawOpenCharts() {
  for (const chart of document.querySelectorAll("details[open] .chart:not(.claimed)")) {
    if (chart.classList.contains("claimed")) continue;
    chart.classList.add("claimed");
    const figure = JSON.parse(chart.nextElementSibling.textContent);
    await Plotly.newPlot(chart, figure.data, structuredClone({ ...LAYOUT, ...figure.layout }), CONFIG);
    chart.classList.add("drawn");
    await new Promise((resume) => setTimeout(resume));
  }
}

document.addEventListener("toggle", drawOpenCharts, true);
drawOpenCharts();
