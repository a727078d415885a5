/* Evaluates an exported surrogate with onnxruntime.
 * Usage: predict MODEL.onnx < rows
 * It reads a row of inputs at a time, separated by spaces, and prints its outputs. */
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

static const OrtApi *ort;

static void check(OrtStatus *status) {
	if (status) {
		fprintf(stderr, "predict: %s\n", ort->GetErrorMessage(status));
		exit(1);
	}
}

/* Makes one row with the width that the model states. */
static OrtValue *new_row(OrtTypeInfo *type, float **data, int64_t *width) {
	const OrtTensorTypeAndShapeInfo *tensor;
	OrtAllocator *allocator;
	OrtValue *row;
	int64_t shape[2];
	check(ort->CastTypeInfoToTensorInfo(type, &tensor));
	check(ort->GetDimensions(tensor, shape, 2));
	ort->ReleaseTypeInfo(type);
	shape[0] = 1;
	*width = shape[1];
	check(ort->GetAllocatorWithDefaultOptions(&allocator));
	check(ort->CreateTensorAsOrtValue(allocator, shape, 2, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &row));
	check(ort->GetTensorMutableData(row, (void **)data));
	return row;
}

int main(int argc, char **argv) {
	if (argc != 2) {
		fprintf(stderr, "usage: predict MODEL.onnx < rows\n");
		return 2;
	}
	OrtEnv *env;
	OrtSessionOptions *options;
	OrtSession *session;
	ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
	check(ort->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "predict", &env));
	check(ort->CreateSessionOptions(&options));
	check(ort->SetIntraOpNumThreads(options, 1));
	check(ort->CreateSession(env, argv[1], options, &session));

	OrtTypeInfo *type;
	float *x, *y;
	int64_t inputs, outputs, read = 0;
	check(ort->SessionGetInputTypeInfo(session, 0, &type));
	const OrtValue *in = new_row(type, &x, &inputs);
	check(ort->SessionGetOutputTypeInfo(session, 0, &type));
	OrtValue *out = new_row(type, &y, &outputs);

	const char *in_name = "inputs", *out_name = "outputs";
	while (scanf("%f", &x[read]) == 1) {
		if (++read < inputs)
			continue;
		read = 0;
		check(ort->Run(session, NULL, &in_name, &in, 1, &out_name, 1, &out));
		for (int64_t j = 0; j < outputs; j++)
			printf("%.9g%c", y[j], j + 1 < outputs ? ' ' : '\n');
	}
	if (read > 0 || !feof(stdin)) {
		fprintf(stderr, "predict: each row needs %d numbers, separated by spaces\n", (int)inputs);
		return 2;
	}
	return 0;
}
