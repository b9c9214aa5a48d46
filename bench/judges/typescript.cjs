// The TypeScript judge: tsc's own parser and checker. The argument is the compiler's folder.

const { createHash } = require("node:crypto");
const { join, dirname, relative } = require("node:path");
const { createInterface } = require("node:readline");
const ts = require(process.argv[2]);

const LAYOUT = [ts.SyntaxKind.CommaToken, ts.SyntaxKind.SemicolonToken];
const OPTIONS = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  allowImportingTsExtensions: true,
  experimentalDecorators: true,
  types: [],
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  jsx: ts.JsxEmit.Preserve,
};

const parse = (path, text) => ts.createSourceFile(path, text, ts.ScriptTarget.ESNext, true);
const isName = (node) => ts.isIdentifier(node) || ts.isPrivateIdentifier(node);
const isLambda = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));

function position(file, offset) {
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  return [line + 1, character];
}

const startOf = (node) => position(node.getSourceFile(), node.getStart());
const endOf = (node) => position(node.getSourceFile(), node.getEnd());

function namesIn(node, found = []) {
  if (isName(node)) found.push(node);
  ts.forEachChild(node, (child) => void namesIn(child, found));
  return found;
}

// Of the node's tokens, without comments, layout and the nodes in `without`.
function digest(node, without) {
  const hash = createHash("sha1");
  (function add(part) {
    if (without.includes(part) || ts.isJSDoc(part) || LAYOUT.includes(part.kind)) return;
    const children = part.getChildren();
    if (!children.length) hash.update(`${part.kind} ${part.text ?? ""}\0`);
    children.forEach(add);
  })(node);
  return hash.digest("hex");
}

function define(found, name, node, { kind = "other", body = [], value, apart = [], using = [] }) {
  const code = [...body, value].filter(Boolean).map((part) => digest(part, []));
  const block = kind === "function" && ts.isBlock(body[0]) && body[0];
  const earlier = found.get(name); // an overload, a setter or a merged declaration
  found.set(name, {
    name,
    kind: earlier && kind === "function" ? "other" : kind,
    start: earlier?.start ?? startOf(node)[0],
    end: endOf(node)[0],
    interface: (earlier?.interface ?? "") + digest(node, [...body, ...apart]),
    body: (earlier?.body ?? "") + code.join(""),
    whole: (earlier?.whole ?? "") + digest(node, apart),
    uses: [...new Set(using.flatMap((part) => namesIn(part)).map((used) => used.text))],
    entry: block ? position(node.getSourceFile(), block.getStart() + 1) : [],
    is_test: false, // a test is a callback, which has no name
  });
}

function collect(found, nodes, prefix) {
  for (const node of nodes) {
    const named = ts.isVariableStatement(node) ? node.declarationList.declarations : [node];
    for (const one of named.filter((each) => each.name && isName(each.name))) {
      const name = prefix + one.name.text;
      const members = one.members ?? one.type?.members ?? one.body?.statements;
      const body = (isLambda(one.initializer) ? one.initializer : one).body;
      if (ts.isClassDeclaration(one)) {
        const apart = members.filter((m) => ts.isMethodDeclaration(m) || ts.isAccessor(m));
        const bodies = members.filter(ts.isConstructorDeclaration).map((m) => m.body);
        const using = one.heritageClauses ?? [];
        define(found, name, node, { kind: "class", body: bodies, apart, using });
      } else if (body && !ts.isModuleDeclaration(one)) {
        const isDefault = ts.getCombinedModifierFlags(one) & ts.ModifierFlags.Default;
        const kind = isDefault || ts.isAccessor(one) || named.length > 1 ? "other" : "function";
        define(found, name, node, { kind, body: [body], using: [node] });
        continue;
      } else {
        define(found, name, node, { value: one.initializer });
      }
      collect(found, members ?? [], `${name}.`);
    }
  }
  return found;
}

function importsOf(file) {
  return file.statements
    .filter((node) => ts.isImportDeclaration(node) && node.importClause)
    .flatMap(({ importClause: clause, moduleSpecifier }) => {
      const bindings = clause.namedBindings?.elements ?? [clause.namedBindings];
      const pairs = [[clause.name, clause.name], ...bindings.map((one) => [one?.name, one])];
      return pairs
        .filter(([name]) => name)
        .flatMap(([name, own]) =>
          [own, moduleSpecifier].map((n) => ({ name: name.text, start: startOf(n), end: endOf(n) })),
        );
    });
}

// The project's settings count only for where imports lead, so that one standard judges all.
function optionsFor(path) {
  const config = ts.findConfigFile(dirname(path), ts.sys.fileExists);
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const given = config && ts.getParsedCommandLineOfConfigFile(config, {}, host)?.options;
  const { baseUrl, paths, pathsBasePath } = given ?? {};
  return { ...OPTIONS, baseUrl, paths, pathsBasePath };
}

const parsed = new Map(); // by path; most files are the same from one commit to the next

function compile(root, path) {
  const options = optionsFor(join(root, path));
  const host = ts.createCompilerHost(options);
  host.getSourceFile = (name) => {
    const text = ts.sys.readFile(name);
    if (text === undefined) return undefined;
    if (parsed.get(name)?.text !== text) parsed.set(name, parse(name, text));
    return parsed.get(name);
  };
  const program = ts.createProgram([join(root, path)], options, host);
  return [program, program.getSourceFile(join(root, path))];
}

function symbolsOf(checker, name) {
  const { parent } = name;
  const own = checker.getSymbolAtLocation(name);
  const found = [own];
  if (ts.isShorthandPropertyAssignment(parent)) {
    found.push(checker.getShorthandAssignmentValueSymbol(parent));
  }
  // A key in an object literal or a pattern also means the field of the type that it fills.
  if (ts.isObjectLiteralExpression(parent.parent) && parent.name === name) {
    found.push(checker.getContextualType(parent.parent)?.getNonNullableType().getProperty(name.text));
  } else if (ts.isObjectBindingPattern(parent.parent)) {
    found.push(checker.getTypeAtLocation(parent.parent).getProperty(name.text));
  }
  return found
    .filter(Boolean)
    .map((one) => (one.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one));
}

const answers = {
  outline({ path, text }) {
    const file = parse(path, text);
    const definitions = [...collect(new Map(), file.statements, "").values()];
    return { definitions, imports: importsOf(file) };
  },

  resolve({ root, path, start, end }) {
    const [program, file] = compile(root, path);
    const checker = program.getTypeChecker();
    const names = namesIn(file).filter((n) => start <= startOf(n)[0] && startOf(n)[0] <= end);
    return names.map((name) => {
      const declarations = symbolsOf(checker, name).flatMap((one) => one.declarations ?? []);
      const places = declarations
        .filter((node) => !ts.isSourceFile(node))
        .map((node) => [relative(root, node.getSourceFile().fileName), startOf(node)[0]])
        .filter(([place]) => !place.startsWith(".."));
      return { name: name.text, places: declarations.length ? places : null };
    });
  },

  check({ root, path }) {
    const [program, file] = compile(root, path);
    return program.getSemanticDiagnostics(file).map(({ start, code }) => {
      const [line, column] = position(file, start ?? 0);
      return { line, column, rule: `TS${code}` };
    });
  },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  console.log(JSON.stringify(answers[request.ask](request)));
});
