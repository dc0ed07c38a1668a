/** Binary trees: deep recursion, allocation and collection. Runs for as many milliseconds as it is told. */
public class Trees {
    static final class Node {
        static int modulus = 1009;
        final Node left, right;
        final int hash;

        Node(Node left, Node right) {
            this.left = left;
            this.right = right;
            hash = (left == null ? 1 << 30 : left.hash << 20) % modulus; // Slow enough to be sampled often.
        }
    }

    static Node build(int depth) {
        return depth == 0 ? new Node(null, null) : new Node(build(depth - 1), build(depth - 1));
    }

    static int check(Node node) {
        return node.left == null ? 1 : 1 + check(node.left) + check(node.right);
    }

    static int round(int depth) {
        Node tree = build(depth); // builds
        return check(tree); // checks
    }

    static void work(long end) {
        while (System.nanoTime() < end)
            if (round(17) != (1 << 18) - 1) throw new AssertionError();
    }

    public static void main(String[] arguments) throws InterruptedException {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000;
        Thread worker = new Thread(() -> work(end), "tree-worker");
        worker.start();
        worker.join();
        System.out.println("done");
    }
}
