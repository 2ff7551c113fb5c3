import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.time.Instant;
import org.apache.flink.api.common.operators.ProcessingTimeService.ProcessingTimeCallback;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.apache.flink.types.Row;

/** Packs Kafka records into chunks. gather.py explains it, and has Flink compile it. */
public class Gather extends AbstractStreamOperator implements OneInputStreamOperator, ProcessingTimeCallback {
    private final int chunkBytes;
    private final int tickMs;
    private final ByteArrayOutputStream headers = new ByteArrayOutputStream();
    private final DataOutputStream header = new DataOutputStream(headers);
    private final ByteArrayOutputStream values = new ByteArrayOutputStream();
    private long count = 0;

    public Gather(
            Object[] references, StreamTask task, StreamConfig config, Output output, ProcessingTimeService time) {
        chunkBytes = ((Integer) references[0]).intValue();
        tickMs = ((Integer) references[1]).intValue();
        setup(task, config, output);
        setProcessingTimeService(time);
    }

    public void open() throws Exception {
        super.open();
        scheduleTick();
    }

    public void processElement(StreamRecord element) throws Exception {
        Row record = (Row) element.getValue();
        byte[] value = record.getField(0) == null ? new byte[0] : (byte[]) record.getField(0);
        header.writeInt(((Integer) record.getField(1)).intValue());
        header.writeLong(((Long) record.getField(2)).longValue());
        header.writeLong(((Instant) record.getField(3)).toEpochMilli());
        header.writeInt(value.length);
        values.write(value, 0, value.length);
        count++;
        if (headers.size() + values.size() >= chunkBytes) {
            flush();
        }
    }

    public void onProcessingTime(long time) throws Exception {
        flush();
        scheduleTick();
    }

    public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
        flush();
    }

    /** The source has no watermark but the last, which ends a bounded run. */
    public void processWatermark(Watermark end) throws Exception {
        flush();
        super.processWatermark(end);
    }

    private void scheduleTick() {
        ProcessingTimeService time = getProcessingTimeService();
        time.registerTimer(time.getCurrentProcessingTime() + tickMs, this);
    }

    private void flush() throws Exception {
        values.writeTo(headers);
        Object chunk = new Tuple2(Long.valueOf(count), headers.toByteArray());
        output.collect(new StreamRecord(Row.of(new Object[] {"posts", chunk})));
        headers.reset();
        values.reset();
        count = 0;
    }
}
