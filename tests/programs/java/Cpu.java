import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** For work that gets as many samples on a fast or a busy machine as on any other. */
final class Cpu {
    /** The calling thread's time, in steps of 10 ms. ThreadMXBean would load some hundreds of classes. */
    static long millis() {
        byte[] line = new byte[1024];
        try (FileInputStream stat = new FileInputStream("/proc/thread-self/stat")) {
            String text = new String(line, 0, stat.read(line), StandardCharsets.ISO_8859_1);
            String[] fields = text.substring(text.lastIndexOf(')') + 2).split(" ", 14);
            return 10 * (Long.parseLong(fields[11]) + Long.parseLong(fields[12]));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
