import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.Element;
import javax.lang.model.type.TypeKind;
import javax.tools.*;

/** One file, checked against the declarations in the project's other files. */
final class Compilation implements Closeable {
  static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
  private static final List<String> OPTIONS =
      List.of("-proc:none", "-implicit:none", "-Xmaxerrs", "9999", "--should-stop=ifError=FLOW");

  private record Use(String name, List<List<Object>> places) {}

  private final StandardJavaFileManager files = JAVAC.getStandardFileManager(any -> {}, null, StandardCharsets.UTF_8);
  private final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
  private final Path root;
  private final Trees trees;
  private final CompilationUnitTree unit;

  Compilation(Path root, String path, String sourcePath) throws IOException {
    this.root = root;
    var folders = Arrays.stream(sourcePath.split(File.pathSeparator)).map(root::resolve);
    files.setLocationFromPaths(StandardLocation.SOURCE_PATH, folders.filter(Files::isDirectory).toList());
    var source = files.getJavaFileObjects(root.resolve(path));
    var task = (JavacTask) JAVAC.getTask(null, files, diagnostics, OPTIONS, null, source);
    trees = Trees.instance(task);
    unit = task.parse().iterator().next();
    task.analyze();
  }

  List<Object> errors() {
    var errors = new ArrayList<Object>();
    for (var each : diagnostics.getDiagnostics()) {
      if (each.getKind() == Diagnostic.Kind.ERROR && unit.getSourceFile().equals(each.getSource())) {
        var at = Outline.place(unit, each.getPosition());
        errors.add(Map.of("line", at.get(0), "column", at.get(1), "rule", each.getCode()));
      }
    }
    return errors;
  }

  List<Use> uses(int start, int end) {
    var uses = new ArrayList<Use>();
    new TreePathScanner<Void, Void>() {
      @Override
      public Void scan(Tree tree, Void none) {
        String name = Outline.nameIn(tree);
        if (name != null) {
          var path = new TreePath(getCurrentPath(), tree);
          if (start <= line(path) && line(path) <= end) uses.add(new Use(name, places(trees.getElement(path))));
        }
        return super.scan(tree, none);
      }
    }.scan(new TreePath(unit), null);
    return uses;
  }

  private List<List<Object>> places(Element meant) {
    if (meant == null || meant.asType().getKind() == TypeKind.ERROR) return null;
    TreePath declaration = trees.getPath(meant);
    if (declaration == null) return List.of();
    Path file = files.asPath(declaration.getCompilationUnit().getSourceFile());
    return List.of(List.of(root.relativize(file).toString(), line(declaration)));
  }

  private long line(TreePath path) {
    var file = path.getCompilationUnit();
    return Outline.place(file, trees.getSourcePositions().getStartPosition(file, path.getLeaf())).get(0);
  }

  @Override
  public void close() throws IOException {
    files.close();
  }
}
