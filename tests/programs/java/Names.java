import java.util.concurrent.Semaphore;

/** Threads whose names the kernel cannot hold. Each job has a method of its own, and makes much garbage. */
public class Names {
    static final Semaphore FINISHED = new Semaphore(0), RENAMED = new Semaphore(0);
    static final String[] KEPT = new String[4096];
    static long jobMillis; // Of CPU time.

    static void churn() {
        for (long end = Cpu.millis() + jobMillis; Cpu.millis() < end;)
            for (int i = 0; i < 100_000; i++) KEPT[i % KEPT.length] = "not a name ".concat(Integer.toString(i));
    }

    static void first() { churn(); }

    static void second() { churn(); }

    static void third() { churn(); }

    static void fourth() { churn(); }

    static void work() {
        first();
        Thread.currentThread().setName("request-handler-for-café");
        second();
        FINISHED.release();
        RENAMED.acquireUninterruptibly();
        third();
        FINISHED.release();
        RENAMED.acquireUninterruptibly();
        fourth();
    }

    // The collection moves the name before any sample has seen it.
    static void rename(Thread worker, String name) {
        FINISHED.acquireUninterruptibly();
        worker.setName(new String(name.toCharArray()));
        System.gc();
        RENAMED.release();
    }

    public static void main(String[] arguments) throws InterruptedException {
        jobMillis = Long.parseLong(arguments[0]);
        Semaphore end = new Semaphore(0);
        Thread waiter = new Thread(end::acquireUninterruptibly, "a-thread-that-only-waits");
        Thread worker = new Thread(Names::work, "request-handler-number-1");
        waiter.start();
        worker.start();
        rename(worker, "обработчик-запросов-🙂");
        rename(worker, "request-handler-number-4");
        worker.join();
        end.release();
        System.out.println("done");
    }
}
