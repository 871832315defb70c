-- The columns are declared for each of the two headers, which spares DuckDB guessing them.
CREATE MACRO files(metric) AS getvariable('folder') || '/*/' || metric || '_*.csv';
CREATE TABLE loaded AS
FROM read_csv([files('actv'), files('grad_unreduced')], filename = true, auto_detect = false,
              header = true,
              columns = {vpp_stage: 'INT', name: 'TEXT', step: 'INT', micro_step: 'INT',
                         norm: 'DOUBLE', min: 'DOUBLE', max: 'DOUBLE', mean: 'DOUBLE',
                         shape: 'TEXT', dtype: 'TEXT'})
UNION ALL BY NAME
FROM read_csv([files('grad_reduced'), files('exp_avg')], filename = true, auto_detect = false,
              header = true,
              columns = {vpp_stage: 'INT', name: 'TEXT', step: 'INT',
                         norm: 'DOUBLE', min: 'DOUBLE', max: 'DOUBLE', mean: 'DOUBLE',
                         shape: 'TEXT', dtype: 'TEXT'});
