// Vue's files for the TypeScript judge, by the code generator of vue-tsc.

const { createRequire } = require("node:module");

const ELEMENT = 1; // a type of node in a template
const BOUND_TO_PLACE = ["else", "else-if", "slot"]; // with these, an element cannot be copied

// The tags below a node, and the names in its expressions that are neither members nor in strings.
function namesIn({ tag, exp, content, props = [], children = [] }) {
  const code = (exp ?? content)?.content ?? "";
  const names = code.replace(/'[^']*'/g, "").match(/(?<![\w$]|[^.]\.)[\w$]+/g) ?? [];
  return [...(tag ? [tag] : []), ...names, ...[...props, ...children].flatMap(namesIn)];
}

module.exports = (ts, compilerFolder) => {
  const installed = createRequire(`${compilerFolder}/`);
  const [vue, dom] = ["@vue/language-core", "@vue/compiler-dom"].map((name) => installed(name));
  const settings = {
    ...vue.getDefaultCompilerOptions(3.5),
    checkUnknownProps: true, // or a prop that is gone would count as an attribute
    checkUnknownEvents: true,
  };
  const plugin = vue.createVueLanguagePlugin(ts, {}, settings, (path) => path);
  const textOf = (snapshot) => snapshot.getText(0, snapshot.getLength());

  return {
    // The TypeScript that stands for the file, and the way back from an offset in it.
    generate(path, text) {
      const root = plugin.createVirtualCode(path, "vue", ts.ScriptSnapshot.fromString(text));
      const { code } = plugin.typescript.getServiceScript(root);
      const map = new vue.SourceMap(code.mappings);
      const origin = (offset, filter) => map.toSourceLocation(offset, filter).next().value?.[0];
      const isReported = (data) => vue.shouldReportDiagnostics(data);
      return { text: textOf(code.snapshot), origin, isReported };
    },

    // The file with all but its scripts blanked out.
    scripts(text) {
      const { script, scriptSetup } = vue.parse(text).descriptor;
      return [script, scriptSetup].filter(Boolean).reduce(
        (kept, { content, loc }) =>
          kept.slice(0, loc.start.offset) + content + kept.slice(loc.end.offset),
        text.replace(/[^\r\n]/g, " "),
      );
    },

    // The template's elements, each with its offsets and the names in it.
    elements(text) {
      const found = [];
      const blocks = dom.parse(text, { parseMode: "sfc", onError() {} }).children;
      (function visit({ children = [] }) {
        for (const node of children.filter((child) => child.type === ELEMENT)) {
          const { start, end } = node.loc;
          if (!node.props.some((prop) => prop.rawName && BOUND_TO_PLACE.includes(prop.name))) {
            const uses = namesIn(node);
            found.push({ name: `<${node.tag}>`, from: start.offset, to: end.offset, uses });
          }
          visit(node);
        }
      })(blocks.find((block) => block.tag === "template") ?? {});
      return found;
    },
  };
};
