-- Every dtype that msprobe writes. The first line of output counts the spellings; a wrong
-- translation or family would be listed after it.
.nullvalue NULL
CREATE TABLE dtypes (name, torch, mindspore, family);
INSERT INTO dtypes VALUES
    ('float16', 'torch.float16', 'Float16', 'float'),
    ('bfloat16', 'torch.bfloat16', 'BFloat16', 'float'),
    ('float32', 'torch.float32', 'Float32', 'float'),
    ('float64', 'torch.float64', 'Float64', 'float'),
    ('float8_e4m3fn', 'torch.float8_e4m3fn', 'Float8E4M3FN', 'float'),
    ('float8_e5m2', 'torch.float8_e5m2', 'Float8E5M2', 'float'),
    ('hifloat8', 'torch_npu.HiFloat8Tensor', 'HiFloat8', 'float'),
    ('int4', 'torch.int4', 'Int4', 'int'),
    ('int8', 'torch.int8', 'Int8', 'int'),
    ('int16', 'torch.int16', 'Int16', 'int'),
    ('int32', 'torch.int32', 'Int32', 'int'),
    ('int64', 'torch.int64', 'Int64', 'int'),
    ('uint8', 'torch.uint8', 'UInt8', 'uint'),
    ('uint16', 'torch.uint16', 'UInt16', 'uint'),
    ('uint32', 'torch.uint32', 'UInt32', 'uint'),
    ('uint64', 'torch.uint64', 'UInt64', 'uint'),
    ('bool', 'torch.bool', 'Bool', 'bool'),
    ('complex64', 'torch.complex64', 'Complex64', 'complex'),
    ('complex128', 'torch.complex128', 'Complex128', 'complex');
CREATE VIEW spellings AS
SELECT value AS spelling, dtypes.* FROM dtypes, json_each(json_array(name, torch, mindspore));

SELECT count(*) FROM spellings;
SELECT * FROM spellings
WHERE (trend_dtype(spelling), trend_dtype(spelling, 'numpy'), trend_dtype(spelling, 'torch'),
       trend_dtype(spelling, 'mindspore'), trend_dtype_family(spelling))
    IS NOT (name, name, torch, mindspore, family);

.print -- aliases
SELECT column1, trend_dtype(column1) FROM (VALUES
    ('torch.half'), ('torch.float'), ('torch.double'), ('torch.long'), ('mindspore.float16'),
    ('numpy.bool_'), (' FLOAT32 '));
SELECT trend_dtype('Float32', 'PyTorch'), trend_dtype('Float32', NULL);

.print -- what is unknown is NULL
SELECT quote(column1), trend_dtype(column1), trend_dtype(column1, 'torch'),
       trend_dtype_family(column1)
FROM (VALUES (NULL), (''), ('float'), ('torch.'), ('float320'), (32));
SELECT trend_dtype('torch.complex32', 'mindspore');

.print -- an unknown framework is an error, whatever the type
SELECT trend_dtype('float32', 'jax');
SELECT trend_dtype(NULL, '');
