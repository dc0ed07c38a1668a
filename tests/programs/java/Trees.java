/** Binary trees: deep recursion, allocation and collection. Works for so many milliseconds of CPU time. */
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

    static void work(long millis) {
        while (Cpu.millis() < millis)
            if (round(17) != (1 << 18) - 1) throw new AssertionError();
    }

    public static void main(String[] arguments) throws InterruptedException {
        long millis = Long.parseLong(arguments[0]);
        Thread worker = new Thread(() -> work(millis), "tree-worker");
        worker.start();
        worker.join();
        System.out.println("done");
    }
}
