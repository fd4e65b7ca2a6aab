// <graph-editor>: the canvas and the tables, over one drawing (explorer/graphs/drawing.py).
// An edit shows at once and is sent whole. The server's copy replaces it once every edit has been answered.
import { Canvas } from "./canvas.js";
import { h } from "./dom.js";
import { Tables } from "./tables.js";

const TOOLS = {
  draw: ["Draw", "Click to add a node. Drag a node onto another to link them, or anywhere else to move it."],
  erase: ["Erase", "Click or sweep over nodes and edges to delete them. A right click does it with any tool."],
  train: ["■ Train", "Click a labelled node to train on it (square) or to hold it out (round)."],
};

const unused = (names, candidate) => {
  for (let n = 0; ; n++) if (!names.includes(candidate(n))) return candidate(n);
};

let lastTool = { kind: "draw" }; // outlives the element, which leaves the page while a slow model starts

class GraphEditor extends HTMLElement {
  static observedAttributes = ["data-state", "data-answers"];
  tool = lastTool;
  answers = {};
  sent = 0;

  constructor() {
    super();
    this.canvas = new Canvas(this);
    this.tables = new Tables(this);
    this.tools = h("div", { class: "tools", role: "toolbar", "aria-label": "Drawing tools" });
    this.hint = h("footer");
    const body = h("div", { class: "editor", hidden: true },
      h("section", { class: "sheet" }, this.tools, this.canvas.element, this.hint), this.tables.element);
    const sheet = h("link", { rel: "stylesheet", href: new URL("editor.css", import.meta.url), onload: () => (body.hidden = false) });
    this.attachShadow({ mode: "open" }).append(sheet, body);
  }

  connectedCallback() {
    document.addEventListener("keydown", this.onKey);
  }

  disconnectedCallback() {
    document.removeEventListener("keydown", this.onKey);
  }

  attributeChangedCallback(name, _, text) {
    if (name === "data-answers") {
      this.answers = JSON.parse(text);
      return this.doc && this.canvas.render();
    }
    const state = JSON.parse(text);
    if (state.name !== this.state?.name) this.sent = state.answered;
    this.state = state;
    if (state.answered < this.sent) return;
    this.sent = state.answered;
    this.doc = state.drawing;
    this.render();
  }

  onKey = (event) => {
    if (event.composedPath()[0].matches?.("input:not([type=checkbox]), textarea, select")) return;
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    this.send(key === "y" || event.shiftKey ? "redo" : "undo");
  };

  // The stage reports clicks on anything with data-send, in order and until they are answered.
  send(action, text = "") {
    const value = JSON.stringify({ number: ++this.sent, action, text });
    const messenger = this.appendChild(h("button", { "data-send": "drawing", "data-value": value }));
    messenger.click();
    messenger.remove();
  }

  edit(change) {
    const before = JSON.stringify(this.doc);
    change(this.doc);
    const after = JSON.stringify(this.doc);
    if (after !== before) this.send("edit", after);
    this.render();
  }

  addNode(x, y) {
    const { nodes, features } = this.doc;
    const id = unused(nodes.map((node) => node.id), String);
    nodes.push({ id, x, y, label: "", role: "unused", values: features.map(() => 0), row: -1 });
  }

  link(source, target) {
    const { edges, directed, relations } = this.doc;
    const same = (edge) => (edge.source === source && edge.target === target) || (!directed && edge.source === target && edge.target === source);
    const relation = relations.includes(this.relation) ? this.relation : (relations[0] ?? "");
    if (!edges.some(same)) edges.push({ source, target, weight: 1, relation, row: -1 });
  }

  removeNode(index) {
    const { doc } = this;
    doc.nodes.splice(index, 1);
    doc.edges = doc.edges.filter((edge) => edge.source !== index && edge.target !== index);
    for (const edge of doc.edges) for (const end of ["source", "target"]) if (edge[end] > index) edge[end]--;
  }

  setLabel(node, label) {
    const { classes } = this.doc;
    if (label && classes.length && !classes.includes(label)) classes.push(label);
    if (!label) node.role = "unused";
    else if (!node.label) node.role = "train";
    node.label = label;
  }

  addClass() {
    const name = unused(this.doc.classes, (n) => (n < 26 ? String.fromCharCode(65 + n) : `Class ${n + 1}`));
    this.edit((doc) => doc.classes.push(name));
    this.choose("paint", name);
  }

  // `list` is "classes", "relations" or "features". Nodes, edges and the brush in hand follow the new name.
  rename(list, index, name) {
    const { doc, tool } = this;
    const old = doc[list][index];
    doc[list][index] = name;
    if (list === "classes") for (const node of doc.nodes) if (node.label === old) node.label = name;
    if (list === "relations") for (const edge of doc.edges) if (edge.relation === old) edge.relation = name;
    if (list === "relations" && this.relation === old) this.relation = name;
    if (tool.name === old && list === { paint: "classes", relation: "relations" }[tool.kind]) tool.name = name;
  }

  // A class's nodes lose their label, and a relation's edges go to the first that is left.
  removeName(list, index) {
    const { doc } = this;
    const [old] = doc[list].splice(index, 1);
    if (list === "classes") for (const node of doc.nodes) if (node.label === old) this.setLabel(node, "");
    if (list === "relations") for (const edge of doc.edges) if (edge.relation === old) edge.relation = doc.relations[0] ?? "";
    if (list === "features") for (const node of doc.nodes) node.values.splice(index, 1);
  }

  setRelation(edge, name) {
    const { doc } = this;
    if (!doc.relations.length && name) {
      doc.relations.push("link");
      for (const other of doc.edges) other.relation = "link";
    }
    if (name && !doc.relations.includes(name)) doc.relations.push(name);
    if (edge) edge.relation = name || (doc.relations[0] ?? "");
  }

  // Relations take their colours from the far end of the palette's first ten, to differ from the classes'.
  colour(names, name) {
    const { palette } = this.state;
    const index = names.indexOf(name);
    return index < 0 ? undefined : palette[(index + (names === this.doc.relations ? 5 : 0)) % palette.length];
  }

  choose(kind, name) {
    this.tool = lastTool = { kind, name };
    if (kind === "relation") this.relation = name;
    this.render();
  }

  render() {
    const { doc, tool } = this;
    const brushes = { paint: ["", ...doc.classes], relation: doc.relations };
    if (brushes[tool.kind]?.includes(tool.name) === false) return this.choose("draw");
    this.renderTools();
    this.canvas.render();
    this.tables.render();
    this.hint.textContent = TOOLS[tool.kind]?.[1] ?? (tool.kind === "relation"
      ? `Click or sweep over edges to make them “${tool.name}”. New edges will be too.`
      : `Click or sweep over nodes to ${tool.name ? `label them “${tool.name}”` : "take their labels away"}.`);
  }

  renderTools() {
    const { doc, tool, state } = this;
    const waiting = state.answered < this.sent;
    const shape = JSON.stringify([tool, doc.classes, doc.relations, doc.directed, state.undo || waiting, state.redo]);
    if (shape === this.toolShape) return;
    this.toolShape = shape;
    const button = (text, title, onclick, more) => h("button", { title, onclick, ...more }, text);
    const pick = (kind, name, title, ...content) =>
      h("button", { title, "aria-label": name === "" ? title : name, "aria-pressed": String(tool.kind === kind && tool.name === name), onclick: () => this.choose(kind, name) }, ...content);
    const brush = (kind, names) => (name) =>
      pick(kind, name, `Paint ${name}`, h("i", { class: kind, style: `background:${this.colour(names, name)}` }), names.length <= 3 || tool.name === name ? h("span", {}, name) : "");
    const addRelation = () => {
      const name = unused(this.doc.relations, (n) => `type ${n + 2}`);
      this.edit(() => this.setRelation(null, name));
      this.choose("relation", name);
    };
    const group = (...children) => h("span", { class: "group" }, ...children);
    const focused = [...this.tools.querySelectorAll("button")].indexOf(this.shadowRoot.activeElement);
    this.tools.replaceChildren(
      group(...Object.entries(TOOLS).map(([kind, [text, help]]) => pick(kind, undefined, help, text))),
      doc.classes.length ? group(
        ...doc.classes.map(brush("paint", doc.classes)),
        pick("paint", "", "Take labels away", h("i", { class: "paint none" })),
        button("+", "Add a class", () => this.addClass())) : "",
      group(...doc.relations.map(brush("relation", doc.relations)), button(doc.relations.length ? "+" : "+ Relation", "Add a type of edge", addRelation)),
      group(button("Directed", "Messages run only along the arrows", () => this.edit((doc) => (doc.directed = !doc.directed)), { "aria-pressed": String(doc.directed) })),
      h("span", { class: "group last" },
        button("↶", "Undo (Ctrl+Z)", () => this.send("undo"), { "aria-label": "Undo", disabled: !(state.undo || waiting) }),
        button("↷", "Redo (Ctrl+Y)", () => this.send("redo"), { "aria-label": "Redo", disabled: !state.redo }),
        button("Tidy", "Lay the graph out afresh", () => this.send("tidy")),
        button("Clear", "Start another drawing on a blank canvas", () => this.send("clear"))),
    );
    this.tools.querySelectorAll("button")[focused]?.focus();
  }
}

if (!customElements.get("graph-editor")) customElements.define("graph-editor", GraphEditor);
