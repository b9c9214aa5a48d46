// The TypeScript judge: tsc's own parser and checker. The argument is the compiler's folder.

const { createHash } = require("node:crypto");
const { join, dirname, relative } = require("node:path");
const { createInterface } = require("node:readline");
const ts = require(process.argv[2]);
const vue = require("./vue.cjs")(ts, process.argv[2]);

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
const isVue = (path) => path.endsWith(".vue");
const parseScripts = (path, text) => parse(path, isVue(path) ? vue.scripts(text) : text);
const isName = (node) => ts.isIdentifier(node) || ts.isPrivateIdentifier(node);
const isLambda = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));

// In the file as it is written. Generated code that stands for nothing there is at line 0.
function position(file, offset, filter) {
  const origin = file.written ? file.origin(offset, filter) : offset;
  if (origin === undefined) return [0, 0];
  const { line, character } = (file.written ?? file).getLineAndCharacterOfPosition(origin);
  return [line + 1, character];
}

const startOf = (node) => position(node.getSourceFile(), node.getStart());
const endOf = (node) => position(node.getSourceFile(), node.getEnd());

function nodesIn(node, isWanted, found = []) {
  if (isWanted(node)) found.push(node);
  ts.forEachChild(node, (child) => void nodesIn(child, isWanted, found));
  return found;
}

const namesIn = (node) => nodesIn(node, isName);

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

// The members of the object that a call is given, as a store's are, with their groups opened.
function membersGiven(node) {
  if (!node) return [];
  if (ts.isCallExpression(node)) return node.arguments.flatMap(membersGiven);
  if (ts.isArrowFunction(node)) return membersGiven(node.body);
  if (ts.isParenthesizedExpression(node)) return membersGiven(node.expression);
  if (!ts.isObjectLiteralExpression(node)) return [];
  return node.properties.flatMap((member) => {
    const inner = membersGiven(member.initializer);
    const isGroup = inner.length && !member.initializer.parameters?.length;
    return isGroup && !ts.isCallExpression(member.initializer.body ?? node) ? inner : [member];
  });
}

function storeMembers(value) {
  const members = value && ts.isCallExpression(value) ? membersGiven(value) : [];
  const isStore = members.some((one) => ts.isMethodDeclaration(one) || isLambda(one.initializer));
  return isStore ? members.filter((one) => one.name && isName(one.name)) : [];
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
        const apart = storeMembers(one.initializer);
        define(found, name, node, { value: one.initializer, apart });
        for (const member of apart) define(found, `${name}.${member.name.text}`, member, {});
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

// A name that is taken out of an object is lost as an imported one is.
function bindingsOf(file) {
  return nodesIn(file, (node) => ts.isVariableDeclaration(node))
    .filter((node) => ts.isObjectBindingPattern(node.name))
    .flatMap((node) => node.name.elements.filter((one) => isName(one.name)))
    .map((one) => ({ name: one.name.text, start: startOf(one), end: endOf(one) }));
}

// A name that is neither a member's nor being declared.
const isReference = (node) =>
  isName(node) && (node.parent.name !== node || ts.isShorthandPropertyAssignment(node.parent));

// What a statement or a JSX element is called, if a copy of it can stand below it.
function pieceName(node) {
  if (ts.isJsxElement(node) || ts.isJsxSelfClosingElement(node)) {
    const isChild = ts.isJsxElement(node.parent) || ts.isJsxFragment(node.parent);
    return isChild && `<${(node.openingElement ?? node).tagName.getText()}>`;
  }
  const owner = node.parent && ts.findAncestor(node.parent, ts.isFunctionLike);
  const isOutermost = owner && !ts.findAncestor(owner.parent, ts.isFunctionLike);
  if (!node.parent || !(ts.isSourceFile(node.parent) || (isOutermost && owner.body === node.parent))) {
    return false;
  }
  if (ts.isExpressionStatement(node)) return "(statement)";
  const named = ts.isVariableStatement(node) ? node.declarationList.declarations : [node];
  const isCopyable = ts.isVariableStatement(node) || ts.isFunctionDeclaration(node);
  const isDefault = isCopyable && ts.getCombinedModifierFlags(named[0]) & ts.ModifierFlags.Default;
  return isCopyable && !isDefault && named.length === 1 && named[0].name?.text;
}

// The project's settings count only for where imports lead, so that one standard judges all.
function optionsFor(path) {
  const config = ts.findConfigFile(dirname(path), ts.sys.fileExists);
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const read = (file) => file && ts.getParsedCommandLineOfConfigFile(file, {}, host);
  const own = read(config);
  const referred = (own?.projectReferences ?? []).map(ts.resolveProjectReferencePath).map(read);
  const given = [own, ...referred].find((one) => one?.options.paths || one?.options.baseUrl);
  const { baseUrl, paths, pathsBasePath } = given?.options ?? {};
  return { ...OPTIONS, baseUrl, paths, pathsBasePath };
}

const parsed = new Map(); // by path; most files are the same from one commit to the next

// The compiler looks for `Tag.vue` under the name `Tag.vue.ts`, and finds the generated code there.
const onDisk = (name) => name.replace(/\.vue\.ts$/, ".vue");

function load(name, text) {
  if (onDisk(name) === name) return parse(name, text);
  const { text: code, ...mapping } = vue.generate(onDisk(name), text);
  return Object.assign(parse(name, code), mapping, { written: ts.createSourceMapSource(name, text) });
}

function compile(root, path) {
  const main = join(root, isVue(path) ? `${path}.ts` : path);
  const options = optionsFor(main);
  const host = ts.createCompilerHost(options);
  host.fileExists = (name) => ts.sys.fileExists(onDisk(name));
  host.getSourceFile = (name) => {
    const text = ts.sys.readFile(onDisk(name));
    if (text === undefined) return undefined;
    if (parsed.get(name)?.text !== text) parsed.set(name, { text, file: load(name, text) });
    return parsed.get(name).file;
  };
  const program = ts.createProgram([main], options, host);
  return [program, program.getSourceFile(main)];
}

function symbolsOf(checker, name) {
  const { parent } = name;
  const own = checker.getSymbolAtLocation(name);
  const found = [own];
  if (ts.isShorthandPropertyAssignment(parent)) {
    found.push(checker.getShorthandAssignmentValueSymbol(parent));
  }
  // A key in an object literal or a pattern also means the field of the type that it fills.
  const isKey = ts.isObjectLiteralExpression(parent.parent) || ts.isJsxAttribute(parent);
  if (isKey && parent.name === name) {
    found.push(checker.getContextualType(parent.parent)?.getNonNullableType().getProperty(name.text));
  } else if (ts.isObjectBindingPattern(parent.parent)) {
    found.push(checker.getTypeAtLocation(parent.parent).getProperty(name.text));
  }
  // A template reaches the names of its script through a generated object.
  if (ts.isPropertyAccessExpression(parent) && parent.expression.text === "__VLS_ctx") {
    found.push(checker.resolveName(name.text, name, ts.SymbolFlags.All, true));
  }
  return found
    .filter(Boolean)
    .map((one) => (one.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one));
}

// Where the file itself declares a name by a call or a pattern, the nodes that give it its value.
function sourcesOf(checker, name) {
  return symbolsOf(checker, name)
    .flatMap((symbol) => symbol.declarations ?? [])
    .filter((node) => node.getSourceFile() === name.getSourceFile())
    .flatMap((node) => {
      const isBound = ts.isBindingElement(node);
      const { initializer } = isBound ? node.parent.parent : node;
      if (!initializer || !(isBound || ts.isCallExpression(initializer))) return [];
      const isImport = (one) => one.parent.expression?.kind === ts.SyntaxKind.ImportKeyword;
      const modules = nodesIn(initializer, (one) => ts.isStringLiteral(one) && isImport(one));
      return [...(isBound ? [node.propertyName ?? node.name] : []), ...namesIn(initializer), ...modules];
    });
}

function declarationsOf(checker, node) {
  const module = ts.isStringLiteral(node) && checker.getSymbolAtLocation(node);
  const symbols = module ? checker.getExportsOfModule(module) : symbolsOf(checker, node);
  return symbols.flatMap((one) => one.declarations ?? []);
}

const answers = {
  outline({ path, text }) {
    const file = parseScripts(path, text);
    const definitions = [...collect(new Map(), file.statements, "").values()];
    return { definitions, imports: [...importsOf(file), ...bindingsOf(file)] };
  },

  pieces({ path, text }) {
    const file = parseScripts(path, text);
    const statements = nodesIn(file, pieceName).map((node) => {
      const uses = nodesIn(node, isReference).map((used) => used.text);
      return { name: pieceName(node), from: node.getStart(), to: node.getEnd(), uses };
    });
    const lines = text.split("\n");
    return [...statements, ...(isVue(path) ? vue.elements(text) : [])].flatMap((piece) => {
      const [[start, first], [end, last]] = [position(file, piece.from), position(file, piece.to)];
      if (lines[start - 1].slice(0, first).trim() || lines[end - 1].slice(last).trim()) return [];
      const [name, uses] = [piece.name.replaceAll(".", ""), [...new Set(piece.uses)]];
      const unused = { interface: "", body: "", whole: "", entry: [], is_test: false };
      return { name, kind: "function", start, end, uses, ...unused };
    });
  },

  resolve({ root, path, start, end }) {
    const [program, file] = compile(root, path);
    const checker = program.getTypeChecker();
    const names = namesIn(file).filter((n) => start <= startOf(n)[0] && startOf(n)[0] <= end);
    const sources = names.flatMap((name) => sourcesOf(checker, name));
    return [...new Set([...names, ...sources])].map((name) => {
      const declarations = declarationsOf(checker, name);
      const places = declarations
        .filter((node) => !ts.isSourceFile(node))
        .map((node) => [relative(root, onDisk(node.getSourceFile().fileName)), startOf(node)[0]])
        .filter(([place]) => !place.startsWith(".."));
      return { name: name.text, places: declarations.length ? places : null };
    });
  },

  check({ root, path }) {
    const [program, file] = compile(root, path);
    return program.getSemanticDiagnostics(file).flatMap(({ start, code }) => {
      const [line, column] = position(file, start ?? 0, file.isReported);
      return line ? { line, column, rule: `TS${code}` } : [];
    });
  },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  console.log(JSON.stringify(answers[request.ask](request)));
});
