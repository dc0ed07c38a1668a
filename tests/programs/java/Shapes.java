/** Interface calls that cannot be inlined, to methods that are little more than a prologue and an epilogue. */
public class Shapes {
    interface Shape {
        int area(int scale);
    }

    static final class Square implements Shape {
        final int side;
        Square(int side) { this.side = side; }
        public int area(int scale) { return side * side * scale; }
    }

    static final class Line implements Shape {
        final int length;
        Line(int length) { this.length = length; }
        public int area(int scale) { return length + scale; }
    }

    static final class Dot implements Shape {
        public int area(int scale) { return scale; }
    }

    static final class Pair implements Shape {
        final Shape first, second;
        Pair(Shape first, Shape second) { this.first = first; this.second = second; }
        public int area(int scale) { return first.area(scale) + second.area(scale + 1); }
    }

    static final Shape[] PLAIN = {new Square(2), new Line(3), new Dot()};
    static final Shape[] PAIRS = {
        new Pair(PLAIN[0], PLAIN[1]), new Pair(PLAIN[1], PLAIN[2]), new Pair(PLAIN[2], PLAIN[0])};
    static int total;

    static void plain() {
        for (int i = 0; i < 3000; i++) total += PLAIN[i % 3].area(i);
    }

    static void pairs() {
        for (int i = 0; i < 1500; i++) total += PAIRS[i % 3].area(i);
    }

    static void work(long end) {
        while (System.nanoTime() < end) {
            plain();
            pairs();
        }
    }

    public static void main(String[] arguments) {
        work(System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000);
        System.out.println("done");
    }
}
