// The drawing as a table of nodes, a table of edges, and an edge list to paste into.
import { h } from "./dom.js";

const VIEWS = { nodes: "Nodes", edges: "Edges", classes: "Classes", list: "Edge list" };
const NAMED = { classes: "class", relations: "relation", features: "feature" };
const ROLES = { train: "train", val: "validate", test: "test", unused: "–" };
const MOST_FEATURES = 16;
const quoted = (cell) => (/[",;\s|#%]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

export class Tables {
  view = "nodes";

  constructor(editor) {
    this.editor = editor;
    this.tabs = Object.entries(VIEWS).map(([view, text]) => h("button", { "data-view": view, onclick: () => this.show(view) }, text));
    this.body = h("div", { class: "body" });
    this.actions = h("footer");
    this.element = h("section", { class: "tables" }, h("div", { class: "tools" }, h("span", { class: "group" }, ...this.tabs)), this.body, this.actions);
  }

  show(view) {
    this.view = view;
    this.render();
  }

  reveal(node) {
    this.show("nodes");
    this.body.querySelectorAll("tbody tr")[node].querySelectorAll("input")[1].select();
  }

  // Rows are made again only when their number changes, so that the focus survives an edit.
  render() {
    const { doc } = this.editor;
    const shape = JSON.stringify([this.view, doc[this.view]?.length, doc.features, this.view === "classes" && doc.relations.length]);
    if (shape !== this.shape) {
      const scroll = this.shape?.startsWith(`["${this.view}"`) ? this.body.scrollTop : 0;
      this.shape = shape;
      this.fields = [];
      const [content, ...actions] = this[this.view](doc);
      this.body.replaceChildren(content);
      this.actions.replaceChildren(...actions);
      this.body.scrollTop = scroll;
      for (const tab of this.tabs) tab.setAttribute("aria-pressed", tab.dataset.view === this.view);
    }
    for (const [field, read] of this.fields) if (!field.typing) field.value = read(doc);
  }

  // `write` changes the drawing, or returns what is wrong with the text.
  field(element, read, write) {
    element.addEventListener("input", () => ((element.typing = true), element.setCustomValidity("")));
    element.addEventListener("blur", () => ((element.typing = false), (element.value = read(this.editor.doc))));
    element.addEventListener("change", () => {
      let fault;
      element.typing = false;
      this.editor.edit((doc) => (fault = write(doc, element.value.trim())));
      element.setCustomValidity(typeof fault === "string" ? fault : "");
      element.reportValidity();
    });
    this.fields.push([element, read]);
    return h("td", {}, element);
  }

  text(name, read, write) {
    return this.field(h("input", { "aria-label": name, spellcheck: "false" }), read, write);
  }

  number(name, read, write) {
    return this.field(h("input", { "aria-label": name, class: "number", inputmode: "decimal" }), (doc) => +read(doc).toPrecision(4), (doc, text) => {
      const value = Number(text.replace(",", "."));
      return Number.isFinite(value) ? void write(doc, value) : `“${text}” is not a number.`;
    });
  }

  button(text, name, change) {
    return h("button", { title: name, "aria-label": name, onclick: () => this.editor.edit(change) }, text);
  }

  table(head, rows) {
    const titles = h("tr", {}, ...head.map((title) => h("th", {}, ...[title].flat())));
    return h("table", {}, h("thead", {}, titles), h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells))));
  }

  nodes({ nodes, features }) {
    const { editor } = this;
    const roles = (name) => h("select", { "aria-label": name }, ...Object.entries(ROLES).map(([value, text]) => h("option", { value }, text)));
    const rows = nodes.map((_, i) => [
      this.text(`Id in row ${i + 1}`, (doc) => doc.nodes[i]?.id, (doc, id) =>
        !id || doc.nodes.some((node) => node.id === id) ? "Every node needs an id of its own." : void (doc.nodes[i].id = id)),
      this.text(`Label in row ${i + 1}`, (doc) => doc.nodes[i]?.label, (doc, label) => editor.setLabel(doc.nodes[i], label)),
      this.field(roles(`Role in row ${i + 1}`), (doc) => doc.nodes[i]?.role, (doc, role) =>
        doc.nodes[i].label ? void (doc.nodes[i].role = role) : "Give the node a label first."),
      ...features.map((name, f) => this.number(`${name} in row ${i + 1}`, (doc) => doc.nodes[i]?.values[f] ?? 0, (doc, value) => (doc.nodes[i].values[f] = value))),
      h("td", {}, this.button("×", `Delete the node in row ${i + 1}`, () => editor.removeNode(i))),
    ]);
    const head = ["id", "label", "role", ...features.map((name, f) => [name, this.button("×", `Delete the feature ${name}`, () => editor.removeName("features", f))]), ""];
    const addNode = (doc) => {
      const [turn, reach] = [2.4 * doc.nodes.length, 60 * Math.sqrt(doc.nodes.length % 28)];
      editor.addNode(Math.round(450 + reach * Math.cos(turn)), Math.round(330 + reach * Math.sin(turn)));
    };
    const addFeature = (doc) => {
      let n = 1;
      while (doc.features.includes(`x${n}`)) n++;
      doc.features.push(`x${n}`);
      for (const node of doc.nodes) node.values.push(0);
    };
    return [this.table(head, rows), this.button("+ Node", "Add a node", addNode), features.length < MOST_FEATURES ? this.button("+ Feature", "Add a feature", addFeature) : ""];
  }

  edges({ edges }) {
    const { editor } = this;
    const find = (id) => editor.doc.nodes.findIndex((node) => node.id === id.trim());
    const rows = edges.map((_, i) => [
      ...["source", "target"].map((end) => this.text(`${end} in row ${i + 1}`, (doc) => doc.nodes[doc.edges[i]?.[end]]?.id, (doc, id) =>
        find(id) < 0 ? `There is no node “${id}”.` : void (doc.edges[i][end] = find(id)))),
      this.number(`Weight in row ${i + 1}`, (doc) => doc.edges[i]?.weight ?? 1, (doc, value) => (doc.edges[i].weight = value)),
      this.text(`Relation in row ${i + 1}`, (doc) => doc.edges[i]?.relation, (doc, name) => editor.setRelation(doc.edges[i], name)),
      h("td", {}, this.button("×", `Delete the edge in row ${i + 1}`, (doc) => doc.edges.splice(i, 1))),
    ]);
    const ends = ["from", "to"].map((word) => h("input", { placeholder: word, "aria-label": `New edge ${word}`, oninput: ({ target }) => target.setCustomValidity("") }));
    const add = () => {
      const unknown = ends.find((end) => find(end.value) < 0);
      if (!unknown) return editor.link(...ends.map((end) => find(end.value)));
      unknown.setCustomValidity(`There is no node “${unknown.value}”.`);
      unknown.reportValidity();
    };
    return [this.table(["source", "target", "weight", "relation", ""], rows), ...ends, this.button("+ Edge", "Add this edge", add)];
  }

  // The names of the classes, and those of the relations and features where there are any.
  classes(doc) {
    const { editor } = this;
    const rows = Object.entries(NAMED).flatMap(([list, kind]) => doc[list].map((_, i) => [
      h("td", { class: "kind" }, kind),
      this.text(`Name of ${kind} ${i + 1}`, (doc) => doc[list][i], (doc, name) =>
        !name || doc[list].includes(name) ? `Every ${kind} needs a name of its own.` : void editor.rename(list, i, name)),
      h("td", {}, this.button("×", `Delete ${kind} ${i + 1}`, () => editor.removeName(list, i))),
    ]));
    const numbers = !doc.classes.length && doc.nodes.some((node) => node.label);
    const add = h("button", { title: "Add a class", onclick: () => editor.addClass() }, "+ Class");
    const hint = doc.classes.length ? "Type over a name to change it." : "With no classes, labels are numbers.";
    return [this.table(["", "name", ""], rows), numbers ? "" : add, hint];
  }

  list() {
    const box = h("textarea", { "aria-label": "Edge list", spellcheck: "false", placeholder: "Ann, Bo\nBo, Cy", oninput: () => (box.typing = true) });
    const read = ({ nodes, edges, relations }) => {
      const columns = ["source", "target", edges.some((edge) => edge.weight !== 1) && "weight", relations.length && "relation"].filter(Boolean);
      const cell = (edge, column, at) => quoted(at < 2 ? nodes[edge[column]].id : String(edge[column]));
      return edges.length ? [columns, ...edges.map((edge) => columns.map((...part) => cell(edge, part[0], part[1])))].join("\n") : "";
    };
    // What was typed stays in the box until the drawing changes, so a refused list can be put right.
    let shown = read(this.editor.doc);
    this.fields.push([{ set value(text) {
      if (text !== shown) box.typing = false;
      if (!box.typing) box.value = text;
      shown = text;
    } }, read]);
    const apply = h("button", { class: "primary", onclick: () => this.editor.send("list", box.value) }, "Use these edges");
    return [box, apply, "One edge a line. Paste from anywhere."];
  }
}
