import com.google.gson.GsonBuilder;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** The Java judge: javac's trees for definitions, uses and errors. Its argument is a source path. */
final class Judge {
  private static final class Request {
    String ask, root, path, text;
    int start, end;
  }

  public static void main(String[] arguments) throws IOException {
    var json = new GsonBuilder().serializeNulls().create();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      out.println(json.toJson(answer(json.fromJson(line, Request.class), arguments[0])));
    }
  }

  private static Object answer(Request asked, String sourcePath) throws IOException {
    if (asked.ask.equals("outline")) return Outline.of(asked.text);
    try (var compiled = new Compilation(Path.of(asked.root), asked.path, sourcePath)) {
      return asked.ask.equals("check") ? compiled.errors() : compiled.uses(asked.start, asked.end);
    }
  }
}
