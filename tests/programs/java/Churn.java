import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Loads, compiles, deoptimises and unloads classes on two threads, with collections and stack overflows. */
public class Churn {
    public static class Step implements IntUnaryOperator {
        public int applyAsInt(int value) {
            // Rare enough to be compiled as a trap.
            if (value % 30_011 == 30_010) throw new IllegalStateException();
            return new int[value % 64 + 1].length;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static long drive(IntUnaryOperator step) {
        long sum = 0;
        List<String> kept = new ArrayList<>();
        for (int i = 0; i < 100_000; i++) {
            try {
                sum += step.applyAsInt(i);
            } catch (IllegalStateException expected) {
                sum--;
            }
            if (i % 16 == 0) kept.add("kept " + i);
        }
        return sum + kept.size();
    }

    static long round(byte[] code) throws ReflectiveOperationException {
        Class<?> fresh = new Loader().define(code);
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            // The point was to get here.
        }
        return drive((IntUnaryOperator) fresh.getConstructor().newInstance());
    }

    static void work(long end) {
        try (InputStream source = Churn.class.getResourceAsStream("Churn$Step.class")) {
            byte[] code = new byte[4096];
            code = Arrays.copyOf(code, source.read(code));
            long expected = round(code);
            for (int count = 1; System.nanoTime() < end; count++) {
                if (round(code) != expected) throw new AssertionError();
                if (count % 8 == 0) System.gc();
            }
        } catch (Exception error) {
            throw new AssertionError(error);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000;
        Thread other = new Thread(() -> work(end), "churner");
        other.start();
        work(end);
        other.join();
        System.out.println("done");
    }
}
