import java.nio.ByteBuffer;

/** Holds 40 MB outside the Java heap when it ends. */
public class Buffers {
    static ByteBuffer kept;

    static ByteBuffer byScript() {
        return ByteBuffer.allocateDirect(40 << 20); // byScript
    }

    public static void main(String[] arguments) {
        kept = byScript();
    }
}
