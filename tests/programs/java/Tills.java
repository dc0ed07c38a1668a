import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

// Three threads queue at each of five locks, which the collector moves meanwhile. Two more only idle.
public class Tills {
    static class Till {}

    static final Till first = new Till(), second = new Till();
    static final ReentrantLock one = new ReentrantLock(), other = new ReentrantLock(true);
    static final Object bell = new Object();
    static final CountDownLatch closing = new CountDownLatch(1);
    static volatile boolean isClosed;
    static volatile Object garbage;

    interface Job {
        void run() throws InterruptedException;
    }

    static void useFirst() throws InterruptedException {
        synchronized (first) {
            Thread.sleep(30);
        }
    }

    static void useSecond() throws InterruptedException {
        synchronized (second) {
            Thread.sleep(30);
        }
    }

    static synchronized void useClass() throws InterruptedException {
        Thread.sleep(30);
    }

    static void use(ReentrantLock lock) throws InterruptedException {
        lock.lockInterruptibly();
        Thread.sleep(30);
        lock.unlock();
    }

    static void useOne() throws InterruptedException {
        use(one);
    }

    static void useOther() throws InterruptedException {
        use(other);
    }

    static void awaitBell() throws InterruptedException {
        synchronized (bell) {
            while (!isClosed) bell.wait();
        }
    }

    static void awaitLatch() throws InterruptedException {
        closing.await();
    }

    static void start(Job job) {
        new Thread(() -> {
            try {
                while (!isClosed) job.run();
            } catch (InterruptedException error) {
                throw new IllegalStateException(error);
            }
        }).start();
    }

    public static void main(String[] arguments) throws InterruptedException {
        start(Tills::awaitBell);
        start(Tills::awaitLatch);
        Job[] jobs = {Tills::useFirst, Tills::useSecond, Tills::useClass, Tills::useOne, Tills::useOther};
        for (Job job : jobs)
            for (int count = 0; count < 3; count++) start(job);
        Thread.sleep(200);
        for (int count = 0; count < 400; count++) garbage = new byte[65536];
        System.gc();
        Thread.sleep(200);
        synchronized (bell) {
            isClosed = true;
            bell.notify();
        }
        closing.countDown();
    }
}
