import java.lang.reflect.Method;
import java.util.Arrays;

/** Code that leaves the straight way: stubs, exceptions, traps, locks and safepoints. Each is three calls deep. */
public class Detours {
    static final Object LOCK = new Object();
    static final RuntimeException KEPT = new RuntimeException();
    static final Object[] THINGS = {"text", 1, new int[0], null, new StringBuilder()};
    static byte[] from = new byte[300], to = new byte[300];
    static Object[] copies = new Object[5];
    static Object sink;
    static double total;

    static void copy(int i) {
        System.arraycopy(from, i & 7, to, 0, 280);
        System.arraycopy(THINGS, 0, copies, 0, 5);
        if (Arrays.equals(from, to)) total++;
    }

    static void compute(int i) { total += Math.pow(i, 0.3) + Math.sin(i) + Math.log(i + 1) + total % 7.0; }

    static void allocate(int i) { sink = (i & 1) == 0 ? new long[i & 255] : new int[2][i & 15]; }

    static void raise(int i) { throw (i & 15) == 0 ? new RuntimeException() : KEPT; }

    static void trap(int i) { total += THINGS[i % 5].hashCode() / (i & 63); }

    static void cast(int i) { if (THINGS[i % 5] instanceof CharSequence) total++; }

    static void lock(int i) {
        synchronized (LOCK) {
            total += LOCK.hashCode() & i;
        }
    }

    public static void reflected(int i) { total += i; }

    static void choose(int kind, int i, Method method) throws Exception {
        switch (kind) {
            case 0: copy(i); break;
            case 1: compute(i); break;
            case 2: allocate(i); break;
            case 3: raise(i); break;
            case 4: trap(i); break;
            case 5: cast(i); break;
            case 6: lock(i); break;
            default: method.invoke(null, i);
        }
    }

    static void round(int kind, Method method) throws Exception {
        for (int i = 0; i < 2000; i++) {
            try {
                choose(kind, i, method);
            } catch (RuntimeException expected) {
                total--;
            }
        }
    }

    static void work(int rounds) throws Exception {
        Method method = Detours.class.getMethod("reflected", int.class);
        for (int count = 0; count < rounds; count++) round(count % 8, method);
    }

    public static void main(String[] arguments) throws Exception {
        work(Integer.parseInt(arguments[0]));
        System.out.println("done");
    }
}
