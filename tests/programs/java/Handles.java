import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Calls through method handles that are no constants, and so through methods that the JVM makes up. */
public class Handles {
    static int step(int value) {
        return value + 1;
    }

    static int work(MethodHandle handle) throws Throwable {
        int sum = 0;
        for (int i = 0; i < 100_000; i++) sum = (int) handle.invokeExact(sum);
        return sum;
    }

    public static void main(String[] arguments) throws Throwable {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000;
        MethodType type = MethodType.methodType(int.class, int.class);
        MethodHandle handle = MethodHandles.lookup().findStatic(Handles.class, "step", type);
        while (System.nanoTime() < end) {
            if (work(handle) != 100_000) throw new AssertionError();
        }
        System.out.println("done");
    }
}
