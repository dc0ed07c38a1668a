/** Virtual threads that yield, so that their frames move to the heap and back. Needs JDK 21. */
public class Virtual {
    static volatile long total;

    static void spin() {
        for (int i = 0; i < 20_000; i++) total += i;
    }

    static void work(long end) {
        while (System.nanoTime() < end) {
            spin();
            Thread.yield();
        }
    }

    public static void main(String[] arguments) throws Exception {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000;
        java.lang.reflect.Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) threads[i] = (Thread) start.invoke(null, (Runnable) () -> work(end));
        for (Thread thread : threads) thread.join();
        System.out.println("done");
    }
}
