import java.lang.reflect.Method;

/** Virtual threads that yield, so that their frames move to the heap and back. Needs JDK 21. */
public class Virtual {
    static volatile long total;
    static Object garbage;

    static void spin() {
        for (int i = 0; i < 5_000; i++) total += i;
        garbage = new byte[20_000];
    }

    // Some of these arguments are on the stack.
    static void wide(int depth, long a, long b, long c, long d, long e, long f, long g) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            Thread.yield();
            spin();
        }
        total += a + b + c + d + e + f + g;
    }

    static void descend(int depth) {
        wide(depth, 1, 2, 3, 4, 5, 6, total);
    }

    static void request(int rounds, int depth) {
        for (int i = 0; i < rounds; i++) descend(depth - 1);
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[0]), depth = Integer.parseInt(arguments[1]);
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Thread[] threads = new Thread[4];
        Runnable task = () -> request(rounds, depth);
        for (int i = 0; i < threads.length; i++) threads[i] = (Thread) start.invoke(null, task);
        for (Thread thread : threads) thread.join();
        System.out.println("done");
    }
}
