// What the browser code finds on the page, beyond the standard.
declare const Plotly: any;

interface Window {
  gnnExplorerTab?: Record<string, any>; // assets/keep.js
}

interface Performance {
  getEntriesByType(type: "navigation"): PerformanceNavigationTiming[];
}
