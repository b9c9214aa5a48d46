import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.IOException;
import java.net.URI;
import java.util.*;
import java.util.stream.Collectors;
import javax.tools.*;

/** What a text defines and imports. Trees print without comments and layout, so they compare. */
final class Outline {
  private final CompilationUnitTree unit;
  private final SourcePositions positions;
  private final List<Object> definitions = new ArrayList<>();

  private Outline(CompilationUnitTree unit, SourcePositions positions) {
    this.unit = unit;
    this.positions = positions;
  }

  static Object of(String text) throws IOException {
    var source = new SimpleJavaFileObject(URI.create("text:/Text.java"), JavaFileObject.Kind.SOURCE) {
      @Override public CharSequence getCharContent(boolean lenient) { return text; }
    };
    var task = (JavacTask) Compilation.JAVAC.getTask(null, null, any -> {}, null, null, List.of(source));
    var outline = new Outline(task.parse().iterator().next(), Trees.instance(task).getSourcePositions());
    outline.declare("", outline.unit.getTypeDecls());
    return Map.of("definitions", outline.definitions, "imports", outline.imports());
  }

  private List<Object> imports() {
    var imports = new ArrayList<Object>();
    for (ImportTree each : unit.getImports()) {
      String name = each.getQualifiedIdentifier().toString().replaceAll(".*\\.", "");
      imports.add(Map.of("name", name, "start", start(each), "end", end(each)));
    }
    return imports;
  }

  private void declare(String prefix, List<? extends Tree> members) {
    for (Tree member : members) {
      if (member instanceof ClassTree type) {
        var bases = Arrays.asList(type.getExtendsClause(), type.getImplementsClause());
        String api = "" + type.getModifiers() + type.getKind() + type.getTypeParameters() + bases;
        var uses = names(type.getImplementsClause());
        uses.addAll(names(Collections.singleton(type.getExtendsClause())));
        define(prefix + type.getSimpleName(), "class", type, api, null, uses);
        declare(prefix + type.getSimpleName() + ".", type.getMembers());
      } else if (member instanceof VariableTree field) {
        String api = "" + field.getModifiers() + field.getType();
        define(prefix + field.getName(), "other", field, api, field.getInitializer(), Set.of());
      } else if (member instanceof MethodTree method) {
        declareMethod(prefix, method, members);
      }
    }
  }

  private void declareMethod(String prefix, MethodTree method, List<? extends Tree> members) {
    boolean isConstructor = method.getReturnType() == null;
    String leaf = isConstructor ? prefix.replaceAll(".*\\b(\\w+)\\.$", "$1") : "" + method.getName();
    String api = "" + method.getModifiers() + method.getTypeParameters() + method.getReturnType()
        + "(" + method.getParameters() + ")" + method.getThrows();
    // A copy under another name overrides nothing.
    boolean canCopy = !isConstructor && method.getBody() != null && !api.contains("@Override");
    String name = prefix + overload(method, members) + "." + leaf;
    var definition = define(name, "other", method, api, method.getBody(), names(List.of(method)));
    if (canCopy) {
      var brace = start(method.getBody());
      boolean isTest = method.getParameters().isEmpty() && (api.contains("@Test") || leaf.startsWith("test"));
      var entry = List.of(brace.get(0), brace.get(1) + 1);
      definition.putAll(Map.of("kind", "function", "entry", entry, "is_test", isTest));
    }
  }

  /** Tells overloads apart by their number of parameters, and by the types only if that is not enough. */
  private static String overload(MethodTree method, List<? extends Tree> members) {
    int count = method.getParameters().size();
    boolean isShared = members.stream().anyMatch(member -> member != method
        && member instanceof MethodTree other
        && other.getName().equals(method.getName())
        && other.getParameters().size() == count);
    var types = method.getParameters().stream().map(each -> each.getType().toString().replaceAll("<.*>", ""));
    return "(" + (isShared ? types.collect(Collectors.joining(",")) : count) + ")";
  }

  private Map<String, Object> define(String name, String kind, Tree tree, String api, Tree code, Set<String> uses) {
    String body = Objects.toString(code, "");
    var definition = new HashMap<String, Object>(Map.of(
        "name", name, "kind", kind, "start", start(tree).get(0), "end", end(tree).get(0),
        "interface", api, "body", body, "whole", api + body, "uses", uses, "entry", List.of(), "is_test", false));
    definitions.add(definition);
    return definition;
  }

  private List<Long> start(Tree tree) {
    return place(unit, positions.getStartPosition(unit, tree));
  }

  private List<Long> end(Tree tree) {
    return place(unit, positions.getEndPosition(unit, tree));
  }

  /** Returns the line and column of an offset; zeros for what the compiler itself added. */
  static List<Long> place(CompilationUnitTree unit, long offset) {
    if (offset < 0) return List.of(0L, 0L);
    long line = unit.getLineMap().getLineNumber(offset);
    return List.of(line, offset - unit.getLineMap().getStartPosition(line));
  }

  /** Returns the name that the node itself uses, or null. A constructor has that of its class. */
  static String nameIn(Tree tree) {
    if (tree instanceof IdentifierTree name) return name.getName().toString();
    if (tree instanceof MemberSelectTree member) return member.getIdentifier().toString();
    if (tree instanceof MemberReferenceTree member) return member.getName().toString();
    if (tree instanceof ParameterizedTypeTree generic) return nameIn(generic.getType());
    if (tree instanceof NewClassTree creation) return nameIn(creation.getIdentifier());
    return null;
  }

  private static Set<String> names(Iterable<? extends Tree> trees) {
    var names = new TreeSet<String>();
    new TreeScanner<Void, Void>() {
      @Override
      public Void scan(Tree tree, Void none) {
        if (nameIn(tree) != null) names.add(nameIn(tree));
        return super.scan(tree, none);
      }
    }.scan(trees, null);
    return names;
  }
}
